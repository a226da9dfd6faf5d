#include "frontends/host_code/tokens.h"

#include <algorithm>

#include "base/text.h"

namespace kjit::frontends::host_code {
namespace {

/// Each of these gives the length of what its text starts with.
std::size_t through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  return at == text.npos ? text.size() : at + end.size();
}

/// Up to `closer` or the end of the line, whichever comes first. A backslash escapes either.
std::size_t within_line(std::string_view text, char closer) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != closer && text[at] != '\n')
    at += text[at] == '\\' ? 2U : 1U;
  return std::min(at, text.size());
}

std::size_t comment_length(std::string_view text) {
  if (text.starts_with("/*")) return through(text, "*/", 2);
  return text.starts_with("//") ? within_line(text, '\n') : 0;
}

std::size_t quoted_length(std::string_view text) {
  const std::size_t end = within_line(text, text[0]);
  return end + (text.substr(end).starts_with(text[0]) ? 1 : 0);
}

std::size_t directive_length(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size() && text[at] != '\n') {
    const std::string_view rest = text.substr(at);
    at += rest[0] == '\\'                     ? 2
          : rest[0] == '"' || rest[0] == '\'' ? quoted_length(rest)
                                              : std::max<std::size_t>(comment_length(rest), 1);
  }
  return std::min(at, text.size());
}

std::size_t word_length(std::string_view text) {
  const bool is_number = is_digit(text[0]);
  const auto goes_on = [&](char c) {
    return is_word_character(c) || c == '$' || static_cast<unsigned char>(c) > 127 ||
           (is_number && (c == '.' || c == '\''));
  };
  return static_cast<std::size_t>(std::ranges::find_if_not(text, goes_on) - text.begin());
}

Token first_token(std::string_view text, bool starts_line) {
  using enum Token::Kind;
  if (text[0] == '#' && starts_line) return {directive, text.substr(0, directive_length(text))};
  if (text[0] == '"' || text[0] == '\'') return {literal, text.substr(0, quoted_length(text))};
  if (const std::size_t length = word_length(text); length > 0) {
    if (length > 3 || !text.substr(length - 1).starts_with("R\"")) {
      return {is_digit(text[0]) ? literal : identifier, text.substr(0, length)};
    }
    constexpr std::size_t longest_delimiter = 16;
    const std::string_view delimiter = split(text.substr(length + 1, longest_delimiter), '(')[0];
    return {literal, text.substr(0, through(text, concat(')', delimiter, '"'), length))};
  }
  for (const std::string_view long_one : {"::", "->", "<<<"}) {
    if (text.starts_with(long_one)) return {punctuation, text.substr(0, long_one.size())};
  }
  return {punctuation, text.substr(0, 1)};
}

void for_each_token(std::string_view text, bool starts_line, const auto& visit) {
  while (!text.empty()) {
    std::size_t length = comment_length(text);
    if (static_cast<unsigned char>(text[0]) <= ' ' || text[0] == '\\') {
      starts_line = starts_line || text[0] == '\n';
      length = text.starts_with("\\\n") ? 2 : 1;
    } else if (length == 0) {
      const Token token = first_token(text, std::exchange(starts_line, false));
      visit(token);
      length = token.text.size();
    }
    text.remove_prefix(length);
  }
}

/// Follows conditionals, to say which tokens count.
class Branches {
 public:
  bool admits(const Token& token) {
    if (token.is_directive()) follow(tokens_of_directive(token));
    const Shown shown = open_.empty() ? Shown::all : open_.back().shown;
    if (shown == Shown::all) depth_ += token.nesting();
    return shown == Shown::all || token.is_directive() ||
           (shown == Shown::names && token.is_identifier());
  }

 private:
  enum class Shown { all, names, nothing };
  struct Conditional {
    Shown around;
    Shown shown;
    long depth;
  };

  void follow(Tokens words) {
    if (words.empty()) return;
    if (words[0].text.starts_with("if")) {
      const Shown around = open_.empty() ? Shown::all : open_.back().shown;
      const bool is_dead = words.size() == 2 && words[1] == "0";
      open_.push_back({around, is_dead ? Shown::nothing : around, depth_});
    } else if (!open_.empty() && words[0].text.starts_with("el")) {
      Conditional& last = open_.back();
      last.shown = std::max(last.around, depth_ == last.depth ? Shown::all : Shown::names);
    } else if (!open_.empty() && words[0] == "endif") {
      open_.pop_back();
    }
  }

  std::vector<Conditional> open_;
  long depth_ = 0;
};

}  // namespace

int Token::nesting() const {
  if (kind != Kind::punctuation) return 0;
  return contains("([{", text) ? 1 : contains(")]}", text) ? -1 : 0;
}

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  Branches branches;
  for_each_token(text, true, [&](const Token& token) {
    if (branches.admits(token)) tokens.push_back(token);
  });
  return tokens;
}

std::vector<Token> tokens_of_directive(const Token& directive) {
  std::vector<Token> tokens;
  for_each_token(directive.text.substr(1), false,
                 [&](const Token& token) { tokens.push_back(token); });
  return tokens;
}

}  // namespace kjit::frontends::host_code
