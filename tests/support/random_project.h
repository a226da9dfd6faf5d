#pragma once

#include <kjit/kjit.h>

#include <filesystem>
#include <random>
#include <string>
#include <vector>

// A kernel's source tree that changes at random, as the differential test needs it.
namespace test {

/// The kernel has a parameter whose type lists a number for each header that was included, in
/// order, so its lowered name shows all that the compiler read. Headers come from a small stock,
/// which makes equal texts, shadowing and undone edits common.
class RandomProject {
 public:
  RandomProject(std::filesystem::path home, kjit::Backend backend, std::mt19937& random);

  /// Makes one change to the files or the options, and says what it was.
  std::string change();

  kjit::Template source() const;
  /// Some fail, warn, or need a header that others don't.
  kjit::Specialization arguments();
  /// Whether NVRTC will precompile it.
  bool is_large() const { return is_large_; }

  /// What the assembler's file may define. The one that it did is among the code's bytes.
  static constexpr std::uint32_t first_assembled = 0x5eed1230;
  static constexpr std::uint32_t assembled_values = 3;

 private:
  using Path = std::filesystem::path;

  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::string one_of(const std::vector<std::string>& items) { return items[below(items.size())]; }
  Path any_folder();
  std::string include_of(const std::string& name);
  std::string header_text(std::size_t level);

  std::string change_header();
  std::string change_twins();
  std::string change_side_file();
  std::string change_source();
  std::string change_options();
  std::string change_folders();

  const Path home_;
  const kjit::Backend backend_;
  std::mt19937& random_;
  const bool is_large_;
  Path root_;
  unsigned moves_ = 0;
  std::vector<std::string> include_dirs_{"first", "second"};
  kjit::TemplateOptions options_;
};

}  // namespace test
