// Decides which of a program's declarations its kernels need.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "frontends/host_code/program.h"

namespace kjit::frontends::host_code {

/// Device code is what CUDA's keywords mark, and what that refers to by name. The rest is host
/// code. Names are matched as they are spelled, without scopes or overloads, so it errs towards
/// keeping.
class Selection {
 public:
  /// `wanted` is code that uses the program from outside, such as the kernels' names. Whatever
  /// declares one of `required` is kept, even if it is plainly the host's.
  Selection(const Program& program, Tokens wanted, const Names& required);

  /// Whether it left out `main`, or code that uses what only a host has.
  bool found_host_code() const { return found_host_code_; }
  bool is_used_by_device_code(std::string_view name) const { return mentioned_.contains(name); }

  /// The file with spaces in place of its host code, so that the rest keeps its lines and columns.
  /// Directives stay, but for `#include` and `#pragma` inside what is left out.
  std::string device_code(const Program::File& file) const;

 private:
  enum class Need { always, if_mentioned, if_called, never };

  void add_host_function(const Declaration& declaration, Users& callers);
  bool is_marked(const Declaration& declaration) const;
  bool uses_host_name(Tokens tokens) const;
  bool is_hosts(Tokens tokens) const;
  Need need_of(const Declaration& declaration, bool is_member) const;
  Need need_of_function(const Declaration& function, bool is_member) const;
  void consider(const Declaration& declaration, bool is_member);
  void keep(const Declaration& declaration);
  void use(Tokens tokens);
  void blank(const Declaration& declaration, std::string_view original, std::string& text) const;

  const Macros& macros_;
  const Names& required_;
  const Names marking_macros_;
  Names host_names_;  // Of macros and unmarked functions that use the host, even through others.
  Names own_names_;   // What the program declares is no library's, whatever it is called.
  Names marked_names_;
  Names defined_kernels_;
  bool found_host_code_ = false;

  using Waiting = std::unordered_multimap<std::string_view, const Declaration*>;
  Waiting awaiting_mention_;
  Waiting awaiting_call_;
  Names mentioned_;
  Names called_;
  std::unordered_set<const Declaration*> kept_;
  std::vector<const Declaration*> newly_kept_;
  std::vector<Tokens> newly_used_;
};

}  // namespace kjit::frontends::host_code
