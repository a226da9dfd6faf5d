// A source and the user's headers that it includes, as declarations.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/host_code/declarations.h"

namespace kjit::frontends::host_code {

struct Header {
  std::string path;
  std::string_view text;  ///< It must outlive the Program. One file has one address.
};
/// Nothing if it is not one of the user's.
using FindHeader = std::function<std::optional<Header>(const std::string& includer,
                                                       std::string_view name, bool is_quoted)>;

/// Follows every `#include` that spells its header's name, whatever conditional it is under.
class Program {
 public:
  struct File {
    Header header;
    std::vector<Token> tokens;
    std::vector<Declaration> declarations{};
    /// It is included inside a function, class or initializer, so it has no declarations of its
    /// own.
    bool is_fragment = false;
  };

  /// `unit` holds the directives that come before the source, and the `#include` of it.
  Program(const Header& unit, const FindHeader& find);

  const std::deque<File>& files() const { return files_; }
  const Macros& macros() const { return macros_; }
  bool includes_host_header() const { return includes_host_header_; }
  /// Whether an identifier stands in it, in code or a directive.
  bool mentions(std::string_view name) const { return identifiers_.contains(name); }

 private:
  void read(const File& file, const FindHeader& find);
  void mark_fragments(Tokens declaration);

  std::deque<File> files_;
  std::unordered_map<const char*, File*> by_text_;
  std::unordered_map<const Token*, File*> included_by_;
  Macros macros_;
  Names identifiers_;
  bool includes_host_header_ = false;
};

}  // namespace kjit::frontends::host_code
