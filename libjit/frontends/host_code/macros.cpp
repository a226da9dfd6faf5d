#include "frontends/host_code/macros.h"

#include <algorithm>

namespace kjit::frontends::host_code {

void add_users(Names& names, const Users& users) {
  for (std::vector<std::string_view> pending(names.begin(), names.end()); !pending.empty();) {
    const auto found = users.find(pending.back());
    pending.pop_back();
    if (found == users.end()) continue;
    for (const std::string_view user : found->second) {
      if (names.insert(user).second) pending.push_back(user);
    }
  }
}

void Macros::add(const Token& directive) {
  const std::vector<Token> words = tokens_of_directive(directive);
  if (words.size() < 2 || words[0] != "define") return;
  const std::string_view name = words[1].text;
  auto word = words.begin() + 2;
  Names parameters;
  if (word != words.end() && *word == "(" && word->text.begin() == name.end()) {
    with_arguments_.insert(name);
    while (word != words.end() && !parameters.contains(")")) parameters.insert(word++->text);
  }
  std::vector<Token>& body = bodies_[name];
  for (; word != words.end(); ++word) {
    if (word->is_identifier() && parameters.contains(word->text)) continue;
    body.push_back(*word);
    if (word->is_identifier()) users_[word->text].push_back(name);
  }
}

Tokens Macros::body(std::string_view name) const {
  const auto found = bodies_.find(name);
  return found != bodies_.end() ? Tokens(found->second) : Tokens();
}

Names Macros::where(const std::function<bool(Tokens)>& test) const {
  Names names;
  for (const auto& [name, body] : bodies_) {
    if (test(body)) names.insert(name);
  }
  add_users(names, users_);
  return names;
}

}  // namespace kjit::frontends::host_code
