#include "frontends/host_code/program.h"

#include "base/text.h"
#include "frontends/host_code/host_names.h"

namespace kjit::frontends::host_code {

Program::Program(const Header& unit, const FindHeader& find) {
  files_.push_back({unit, tokenize(unit.text)});
  // NOLINTNEXTLINE(modernize-loop-convert): reading a file adds those that it includes.
  for (std::size_t i = 0; i < files_.size(); ++i) read(files_[i], find);

  const Parser parser(macros_);
  for (File& file : files_) file.declarations = parser.parse(file.tokens);
  for (const File& file : files_) {
    for (const Declaration& declaration : file.declarations) mark_fragments(declaration.tokens);
  }
  for (File& file : files_) {
    if (file.is_fragment) file.declarations.clear();
  }
}

void Program::read(const File& file, const FindHeader& find) {
  for (const Token& token : file.tokens) {
    if (token.is_identifier()) identifiers_.insert(token.text);
    if (!token.is_directive()) continue;
    macros_.add(token);
    const std::vector<Token> words = tokens_of_directive(token);
    for (const Token& word : words) identifiers_.insert(word.text);
    if (words.size() < 2 || words[0] != "include") continue;

    const bool is_quoted = words[1].text.starts_with('"');
    if (!is_quoted && words[1] != "<") continue;
    const std::string_view rest(words[1].text.begin() + 1, token.text.end());
    const std::string_view name = split(rest, is_quoted ? '"' : '>')[0];
    if (const auto header = find(file.header.path, name, is_quoted)) {
      File*& known = by_text_[header->text.data()];
      if (known == nullptr) known = &files_.emplace_back(File{*header, tokenize(header->text)});
      included_by_[&token] = known;
    } else if (is_host_header(name) || name.starts_with("thrust/")) {
      includes_host_header_ = true;
    }
  }
}

void Program::mark_fragments(Tokens declaration) {
  std::vector<const Token*> inside;
  long depth = 0;
  for (const Token& token : declaration) {
    depth += token.nesting();
    if (depth > 0 && token.is_directive()) inside.push_back(&token);
  }
  while (!inside.empty()) {
    const auto included = included_by_.find(inside.back());
    inside.pop_back();
    if (included == included_by_.end() || std::exchange(included->second->is_fragment, true))
      continue;
    for (const Token& token : included->second->tokens) {
      if (token.is_directive()) inside.push_back(&token);
    }
  }
}

}  // namespace kjit::frontends::host_code
