#include "frontends/host_code/selection.h"

#include <algorithm>

#include "base/text.h"
#include "frontends/host_code/host_names.h"

namespace kjit::frontends::host_code {
namespace {

bool has_word(Tokens tokens, std::string_view words) {
  return std::ranges::any_of(
      tokens, [&](const Token& t) { return t.is_identifier() && contains_word(words, t.text); });
}

/// The last two are macros of headers that are not the user's: `cluda.h`, and NVIDIA's.
bool has_keyword(Tokens tokens) {
  return has_word(tokens,
                  "__global__ __device__ __shared__ __constant__ __managed__ KERNEL "
                  "_CCCL_HOST_DEVICE");
}

/// As in `template <> struct Traits<float>`, which matters without being named.
bool is_specialization(const Declaration& declaration) {
  const Tokens head = declaration.head;
  return head.size() > 2 && head[0] == "template" && (head[2] == ">" || head.back() == ">");
}

bool is_instantiation(const Declaration& declaration) {
  const Tokens head = declaration.head.subspan(declaration.head[0] == "extern" ? 1 : 0);
  return head.size() > 1 && head[0] == "template" && head[1] != "<";
}

void for_each_declaration(const std::vector<Declaration>& declarations, const auto& visit) {
  for (const Declaration& declaration : declarations) {
    visit(declaration);
    for_each_declaration(declaration.members, visit);
  }
}

}  // namespace

bool Selection::uses_host_name(Tokens tokens) const {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const bool is_own = own_names_.contains(tokens[i].text) && (i < 2 || tokens[i - 2] != "std");
    if (!is_own && is_host_token(tokens, i)) return true;
  }
  return false;
}

Selection::Selection(const Program& program, Tokens wanted, const Names& required)
    : macros_(program.macros()), required_(required), marking_macros_(macros_.where(has_keyword)) {
  for (const Program::File& file : program.files()) {
    for (std::size_t i = 2; i < file.tokens.size(); ++i) {
      if (file.tokens[i - 2] == "namespace" && file.tokens[i] == "{")
        own_names_.insert(file.tokens[i - 1].text);
    }
    for_each_declaration(file.declarations, [&](const Declaration& one) {
      if (one.tokens[0] != "using" && (one.has_body || one.kind != Declaration::Kind::function)) {
        own_names_.insert(one.names.begin(), one.names.end());
      }
      if (is_marked(one)) marked_names_.insert(one.names.begin(), one.names.end());
      if (one.has_body && one.kind == Declaration::Kind::function &&
          has_word(one.head, "__global__")) {
        defined_kernels_.insert(one.names[0]);
      }
    });
  }
  host_names_ = macros_.where(std::bind_front(&Selection::uses_host_name, this));
  Users callers = macros_.users();
  for (const Program::File& file : program.files()) {
    for_each_declaration(file.declarations,
                         [&](const Declaration& one) { add_host_function(one, callers); });
  }
  add_users(host_names_, callers);

  for (const Token& token : wanted) called_.insert(token.text);
  newly_used_.push_back(wanted);
  for (const Program::File& file : program.files()) {
    if (file.is_fragment) newly_used_.emplace_back(file.tokens);
    for (const Declaration& declaration : file.declarations) consider(declaration, false);
  }
  while (!newly_kept_.empty() || !newly_used_.empty()) {
    for (const Declaration* declaration : std::exchange(newly_kept_, {})) keep(*declaration);
    for (const Tokens tokens : std::exchange(newly_used_, {})) use(tokens);
  }

  for (const Program::File& file : program.files()) {
    for_each_declaration(file.declarations, [&](const Declaration& one) {
      const bool is_main = !one.names.empty() && one.names[0] == "main";
      found_host_code_ |= !kept_.contains(&one) && (is_main || is_hosts(one.tokens));
    });
  }
}

/// A name that device code has too says nothing about its callers.
void Selection::add_host_function(const Declaration& declaration, Users& callers) {
  if (declaration.kind != Declaration::Kind::function || !declaration.has_body ||
      marked_names_.contains(declaration.names[0]) || declaration.names[0] == "operator") {
    return;
  }
  const Tokens tokens = declaration.tokens;
  if (uses_host_name(tokens)) host_names_.insert(declaration.names[0]);
  for (std::size_t i = declaration.head.size(); i < tokens.size(); ++i) {
    if (is_call(tokens, i)) callers[tokens[i].text].push_back(declaration.names[0]);
  }
}

/// A keyword in the body doesn't count: a host function may have a `__device__` lambda.
bool Selection::is_marked(const Declaration& declaration) const {
  const Tokens tokens =
      declaration.kind == Declaration::Kind::other ? declaration.tokens : declaration.head;
  return has_keyword(tokens) || std::ranges::any_of(tokens, [&](const Token& token) {
           return marking_macros_.contains(token.text);
         });
}

bool Selection::is_hosts(Tokens tokens) const {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view word = tokens[i].text;
    if (host_names_.contains(word) && (is_call(tokens, i) || !macros_.body(word).empty())) {
      return true;
    }
  }
  return uses_host_name(tokens);
}

Selection::Need Selection::need_of(const Declaration& declaration, bool is_member) const {
  using enum Declaration::Kind;
  const auto is_among = [&](const Names& names) {
    return std::ranges::any_of(declaration.names, [&](auto name) { return names.contains(name); });
  };
  if (declaration.kind == malformed || is_among(required_)) return Need::always;
  if (is_instantiation(declaration)) {
    const bool is_kernels = declaration.kind == function && is_among(marked_names_);
    return is_kernels && is_marked(declaration) ? Need::always : Need::never;
  }
  if (declaration.kind == function) return need_of_function(declaration, is_member);
  if (is_marked(declaration)) return Need::always;

  const bool is_plain = !is_hosts(declaration.tokens);
  const auto if_plain = [&](Need need) { return is_plain ? need : Need::never; };
  if (declaration.kind == other) {
    return is_member ? Need::always : if_plain(Need::always);  // It may declare a data member.
  }
  if (declaration.kind == variable && is_member) {
    return has_word(declaration.head, "static") ? if_plain(Need::always) : Need::always;
  }
  if (declaration.kind == variable) {
    return has_word(declaration.head, "const constexpr") ? if_plain(Need::if_mentioned)
                                                         : Need::never;
  }
  const bool has_device_code = std::ranges::any_of(
      declaration.members, [&](const Declaration& member) { return is_marked(member); });
  if (is_plain && (is_member || has_device_code || is_specialization(declaration))) {
    return Need::always;
  }
  if (is_member && declaration.has_body) return Need::always;  // It may declare a data member.
  return declaration.head[0] == "using" && !is_plain ? Need::never : Need::if_mentioned;
}

Selection::Need Selection::need_of_function(const Declaration& function, bool is_member) const {
  const bool is_plain = !is_hosts(function.tokens);
  const bool is_operator = function.names[0] == "operator";
  // Clang refuses a kernel's second declaration where functions need no `__device__`.
  if (!function.has_body && has_word(function.head, "__global__") &&
      defined_kernels_.contains(function.names[0]))
    return Need::never;
  if (is_marked(function)) {
    // nvcc lets one that is for both sides use the host, so long as no kernel calls it.
    const bool is_idle = !is_plain && !is_operator && has_word(function.head, "__host__");
    return is_idle ? Need::if_mentioned : Need::always;
  }
  if (has_word(function.head, "virtual")) return Need::always;  // The class's layout depends on it.
  if (has_word(function.head, "constexpr")) return is_operator ? Need::always : Need::if_mentioned;
  if (!is_plain || has_word(function.head, "__host__")) return Need::never;
  if (is_operator && !function.is_qualified) return Need::always;
  // Without a body, `const Size size(1, 2);` looks like a function too.
  const bool may_be_constant = !function.has_body && has_word(function.head, "const");
  return is_member || function.is_qualified || may_be_constant ? Need::if_mentioned
                                                               : Need::if_called;
}

void Selection::consider(const Declaration& declaration, bool is_member) {
  const Need need = need_of(declaration, is_member);
  if (need == Need::always) newly_kept_.push_back(&declaration);
  if (need == Need::always || need == Need::never) return;

  const bool by_call = need == Need::if_called;
  for (const std::string_view name : declaration.names) {
    if ((by_call ? called_ : mentioned_).contains(name)) newly_kept_.push_back(&declaration);
    (by_call ? awaiting_call_ : awaiting_mention_).emplace(name, &declaration);
  }
}

/// Its members are not among what it uses: each is kept or left out by itself.
void Selection::keep(const Declaration& declaration) {
  if (!kept_.insert(&declaration).second) return;
  const Token* next = declaration.tokens.data();
  for (const Declaration& member : declaration.members) {
    newly_used_.emplace_back(next, member.tokens.data());
    next = member.tokens.data() + member.tokens.size();
    consider(member, true);
  }
  newly_used_.emplace_back(next, declaration.tokens.data() + declaration.tokens.size());
}

void Selection::use(Tokens tokens) {
  const auto wake = [&](Waiting& waiting, std::string_view name) {
    const auto [first, last] = waiting.equal_range(name);
    for (auto one = first; one != last; ++one) newly_kept_.push_back(one->second);
    waiting.erase(first, last);
  };
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].is_identifier()) continue;
    const std::string_view name = tokens[i].text;
    if (is_call(tokens, i) && called_.insert(name).second) wake(awaiting_call_, name);
    if (!mentioned_.insert(name).second) continue;
    wake(awaiting_mention_, name);
    newly_used_.push_back(macros_.body(name));
  }
}

std::string Selection::device_code(const Program::File& file) const {
  std::string text(file.header.text);
  for (const Declaration& declaration : file.declarations) {
    blank(declaration, file.header.text, text);
  }
  return text;
}

void Selection::blank(const Declaration& declaration, std::string_view original,
                      std::string& text) const {
  if (kept_.contains(&declaration)) {
    for (const Declaration& member : declaration.members) blank(member, original, text);
    return;
  }
  const auto offset = [&](const char* place) { return place - original.data(); };
  const auto clear = [&](const char* first, const char* last) {
    std::replace_if(
        text.begin() + offset(first), text.begin() + offset(last),
        [](char letter) { return letter != '\n'; }, ' ');
  };
  const char* next = declaration.tokens.front().text.begin();
  long depth = 0;
  for (const Token& token : declaration.tokens) {
    depth += token.nesting();
    if (!token.is_directive()) continue;
    const std::vector<Token> words = tokens_of_directive(token);
    if (depth > 0 && !words.empty() && (words[0] == "include" || words[0] == "pragma")) continue;
    clear(next, token.text.begin());
    next = token.text.end();
  }
  clear(next, declaration.tokens.back().text.end());
}

}  // namespace kjit::frontends::host_code
