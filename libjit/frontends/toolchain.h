// Finds the installed compilers, and gives each an identity.
#pragma once

#include <kjit/key.h>
#include <kjit/target.h>

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "core/tool.h"
#include "frontends/protocol.h"
#include "os/files.h"

namespace kjit::frontends {

/// An installed compiler. Making one loads nothing and starts nothing.
struct Toolchain final : Tool {
  Toolchain(Setup its_setup, std::string shown_as, Digest digest)
      : Tool(std::move(shown_as), digest), setup(std::move(its_setup)) {}

  std::span<const std::string> include_dirs() const override { return setup.include_dirs; }

  Setup setup;
  /// Of its files, when it was found.
  std::vector<std::optional<os::Stamp>> stamps;
  /// For an OpenCL driver or a verbatim tool, the variables that the identity was taken with.
  std::vector<std::string> environment;

  /// Whether a worker that started now would load another compiler than this.
  bool was_replaced() const;
};

/// Hashes a library that has no build id. The caller may remember the answers.
using HashFile = std::function<Digest(const std::string& path)>;

/// Looks for a back end's compilers, one place at a time, so that finding the first costs little.
class ToolchainSearch {
 public:
  /// `setting` is a library, a folder, `none`, or empty for the usual places.
  ToolchainSearch(Backend backend, const std::string& setting, HashFile hash_file);

  /// The compiler at this rank of preference, or null. It lives as long as the search.
  const Toolchain* at(std::size_t rank);

  /// Each place, with the reason to look there.
  std::vector<std::string> searched() const;
  /// How to get a compiler.
  std::string remedy() const;

  struct SearchPath {
    std::string reason;
    std::string path;  ///< A library or a folder.
  };

 private:
  void look_in(const std::string& path);
  void borrow_headers(Setup& nvrtc) const;
  void admit_incomplete();

  Backend backend_;
  HashFile hash_file_;
  std::vector<SearchPath> paths_;
  std::size_t next_path_ = 0;
  bool is_named_ = false;  // By the setting, rather than searched for.
  std::deque<Toolchain> found_;
  std::vector<Toolchain> incomplete_;  // NVRTCs without CUDA's headers, which rank behind the rest.
};

/// Another program's library, which is given that program's `variables`.
Toolchain verbatim_toolchain(Compiler compiler, const std::string& library,
                             std::vector<std::string> variables, const HashFile& hash_file);

/// The driver's own compiler for an OpenCL device.
Toolchain opencl_toolchain(const std::string& build_name, const std::string& driver_library,
                           const HashFile& hash_file);

/// A file among kjit's workers, or empty if it is not installed.
std::string worker_file(std::string_view name);
/// The worker program for a compiler, or empty if it is not installed.
std::string worker_program(Compiler compiler);
std::vector<std::string> worker_dirs();

}  // namespace kjit::frontends
