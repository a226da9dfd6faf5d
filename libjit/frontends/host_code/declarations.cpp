#include "frontends/host_code/declarations.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/text.h"

namespace kjit::frontends::host_code {
namespace {

using DeclarationKind = Declaration::Kind;

/// Classes inside more than this many others are taken whole.
constexpr int deepest_class = 16;

/// Whether the parentheses after this word are no function's parameters.
bool is_attribute(std::string_view word) {
  return contains_word(
      "alignas decltype typeof noexcept throw requires explicit static_assert asm __asm __asm__ "
      "__declspec __attribute__ __typeof__ __align__ __builtin_align__ __launch_bounds__ "
      "__cluster_dims__ __maxnreg__ __block_size__ _Pragma",
      word);
}

bool has_statement(Tokens body) {
  return std::ranges::any_of(
      body, [](const Token& t) { return t == ";" || t == "_Pragma" || t == "{" || t == "}"; });
}

bool is_unbalanced(Tokens body) {
  return std::transform_reduce(body.begin(), body.end(), 0L, std::plus{},
                               std::mem_fn(&Token::nesting)) != 0;
}

}  // namespace

/// Reads one declaration from the start of some tokens.
class Parser::Reader {
 public:
  Reader(const Parser& parser, Tokens tokens, int depth)
      : parser_(parser), tokens_(tokens), depth_(depth) {}

  /// Nothing if the tokens only open a namespace or the like.
  std::optional<Declaration> read() {
    Step step = parser_.complete_macros_.contains(peek()) || peek() == "_Pragma" ? read_macro_call()
                                                                                 : Step::more;
    while (step == Step::more) step = read_token();
    if (step == Step::no_declaration) return std::nullopt;
    made_.tokens = tokens_.first(at_);
    if (made_.head.empty()) made_.head = made_.tokens;
    made_.kind = step == Step::malformed ? DeclarationKind::malformed : kind();
    return std::move(made_);
  }

  std::size_t length() const { return std::max<std::size_t>(at_, 1); }

 private:
  enum class Step { more, done, malformed, no_declaration };

  std::string_view peek() const { return at_ < tokens_.size() ? tokens_[at_].text : ""; }

  /// Moves past the brackets that open here, and gives what is inside.
  Tokens take_group() {
    const std::size_t start = at_ + 1;
    for (long open = tokens_[at_++].nesting(); at_ < tokens_.size();) {
      open += tokens_[at_++].nesting();
      if (open == 0) return tokens_.subspan(start, at_ - start - 1);
    }
    is_cut_off_ = true;
    return {};
  }

  Step read_macro_call() {
    const std::string_view name = tokens_[at_++].text;
    if ((name == "_Pragma" || parser_.macros_.takes_arguments(name)) && peek() == "(") take_group();
    if (parser_.scope_macros_.contains(name)) return Step::malformed;
    if (peek() == "{") take_group();
    return is_cut_off_ ? Step::malformed : Step::done;
  }

  Step read_token() {
    if (at_ == tokens_.size() || tokens_[at_].nesting() < 0) return Step::malformed;
    const Token& token = tokens_[at_];
    if (token.is_directive()) return ++at_, Step::more;
    const Token* const before = std::exchange(previous_, &token);
    if (token == "{") return read_braces(before);
    if (token.nesting() > 0) return read_brackets(before), Step::more;
    if (token == ";" || (token == "," && angles_ == 0)) end_declarator();
    ++at_;
    if (token == ";") return Step::done;
    if (in_initializer_) return Step::more;
    if (token == "<") ++angles_;
    if (token == ">" && angles_ > 0) --angles_;
    if (angles_ > 0) return Step::more;

    if (token == ":" && before != nullptr &&
        contains_word("public protected private", before->text)) {
      return Step::no_declaration;
    }
    if (token == ":" || token == "=") end_declarator();
    in_base_list_ = in_base_list_ || token == ":";
    in_initializer_ = token == "=";
    if (token.is_identifier() && !has_parameters_ && !in_base_list_) read_word(token.text, before);
    return Step::more;
  }

  void read_word(std::string_view word, const Token* before) {
    if (word == "namespace" && before != nullptr && *before == "using") {
      is_using_directive_ = true;
    } else if (contains_word("typedef using namespace concept", word)) {
      is_alias_ = true;
      is_namespace_ = word == "namespace";
    } else if (contains_word("struct class union enum", word)) {
      if (class_key_.empty()) class_key_ = word;
    } else if (is_attribute(word) || (parser_.macros_.takes_arguments(word) && peek() == "(")) {
      if (peek() == "(") take_group();
    } else if (word != "final" &&
               (peek() == "(" || !word.starts_with("__") || !word.ends_with("__"))) {
      name_ = word;
      made_.is_qualified = before != nullptr && (*before == "::" || *before == "~");
      if (word != "operator") return;
      if (peek() == "(") take_group();
      while (!peek().empty() && peek() != "(" && peek() != ";") ++at_;
    }
  }

  void read_brackets(const Token* before) {
    const bool may_declare = !in_initializer_ && angles_ == 0 && !has_parameters_ && !in_base_list_;
    const bool is_round = peek() == "(";
    const std::size_t start = at_;
    const Tokens inside = take_group();
    if (!may_declare || !is_round || before == nullptr) return;
    if (inside.size() > 1 && (inside[0] == "*" || inside[0] == "&")) {
      const auto name = std::ranges::find_if(inside, &Token::is_identifier);
      if (name != inside.end()) name_ = name->text;
      if (peek() == "(") take_group();
    } else if (!name_.empty()) {
      if (made_.head.empty()) made_.head = tokens_.first(start);
      made_.names.push_back(std::exchange(name_, {}));
      has_parameters_ = true;
    }
  }

  Step read_braces(const Token* before) {
    const bool is_linkage = before != nullptr && before->text.starts_with('"');
    if (is_linkage || (is_namespace_ && !in_initializer_)) return ++at_, Step::no_declaration;
    // In a constructor's list, a member's name comes before braces, and a bracket before the body.
    const bool is_body = has_parameters_ && !in_initializer_ && angles_ == 0 &&
                         !(in_base_list_ && (before->is_identifier() || *before == ">"));
    const bool is_class =
        !class_key_.empty() && !made_.has_body && !in_initializer_ && angles_ == 0;
    if (angles_ == 0) end_declarator();
    const Tokens inside = take_group();
    if (is_body) {
      made_.has_body = true;
      if (peek() == "catch") return Step::more;
      return is_cut_off_ ? Step::malformed : Step::done;
    }
    if (is_class && !has_parameters_) read_class(inside);
    return Step::more;
  }

  void read_class(Tokens inside) {
    made_.has_body = true;
    in_base_list_ = false;
    if (class_key_ == "enum") {
      for (const Token& token : inside) {
        if (token.is_identifier()) made_.names.push_back(token.text);
      }
    } else if (depth_ < deepest_class) {
      made_.members = parser_.parse(inside, depth_ + 1);
    }
  }

  void end_declarator() {
    if (made_.head.empty()) made_.head = tokens_.first(at_);
    if (!name_.empty()) made_.names.push_back(std::exchange(name_, {}));
  }

  DeclarationKind kind() const {
    if (made_.names.empty() || is_using_directive_) return DeclarationKind::other;
    if (is_alias_) return DeclarationKind::type;
    if (has_parameters_) return DeclarationKind::function;
    const bool only_names_class =
        made_.head.size() > 1 && made_.head[made_.head.size() - 2] == class_key_;
    return made_.has_body || only_names_class ? DeclarationKind::type : DeclarationKind::variable;
  }

  const Parser& parser_;
  const Tokens tokens_;
  const int depth_;
  std::size_t at_ = 0;
  const Token* previous_ = nullptr;
  Declaration made_;

  std::string_view name_;  // The latest word that may be the declared name.
  std::string_view class_key_;
  long angles_ = 0;
  bool has_parameters_ = false;
  bool in_initializer_ = false;
  bool in_base_list_ = false;  // Or in a constructor's list of initializers.
  bool is_alias_ = false;
  bool is_namespace_ = false;
  bool is_using_directive_ = false;
  bool is_cut_off_ = false;
};

Parser::Parser(const Macros& macros)
    : macros_(macros),
      complete_macros_(macros.where(has_statement)),
      scope_macros_(macros.where(is_unbalanced)) {}

std::vector<Declaration> Parser::parse(Tokens scope, int depth) const {
  std::vector<Declaration> declarations;
  while (!scope.empty()) {
    Reader reader(*this, scope, depth);
    if (!scope[0].is_directive() && scope[0] != ";" && scope[0].nesting() >= 0) {
      if (auto declaration = reader.read()) declarations.push_back(std::move(*declaration));
    }
    scope = scope.subspan(reader.length());
  }
  return declarations;
}

}  // namespace kjit::frontends::host_code
