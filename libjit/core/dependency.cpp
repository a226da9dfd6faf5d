#include "core/dependency.h"

#include <map>

#include "base/hash.h"
#include "base/text.h"

namespace kjit {

// Its path has a line for each twin: the file's number, the root's number, and the path.
Dependency twins_dependency(std::span<const Twin> twins) {
  std::map<std::string_view, std::size_t> numbers;
  const auto line_of = [&](const Twin& twin) {
    return concat(numbers.try_emplace(twin.file, numbers.size()).first->second, ' ',
                  static_cast<std::uint32_t>(twin.root), ' ', twin.path);
  };
  return {Root::twins, join(twins, "\n", line_of), std::nullopt};
}

std::vector<Twin> twins_in(const Dependency& dependency) {
  std::vector<Twin> twins;
  for (const std::string_view line : split(dependency.path, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    const auto root = words.size() >= 3 ? to_number<std::uint32_t>(words[1]) : std::nullopt;
    if (!root) continue;
    twins.push_back({static_cast<Root>(*root),
                     std::string(line.substr(words[0].size() + words[1].size() + 2)),
                     std::string(words[0])});
  }
  return twins;
}

bool twins_hold(const Dependency& dependency,
                const std::function<std::string(Root, const std::string&)>& identify) {
  std::vector<Twin> twins = twins_in(dependency);
  for (Twin& twin : twins) twin.file = identify(twin.root, twin.path);
  return twins_dependency(twins) == dependency;
}

Dependency release_dependency(int release) {
  return {Root::toolchain, concat("<KJIT_VERSION ", release, '>'), hash("")};
}

std::string resolve_dots(std::string_view path) {
  std::vector<std::string_view> steps;
  for (const std::string_view step : split(path, '/')) {
    if (step == ".." && !steps.empty() && steps.back() != "..") {
      steps.pop_back();
    } else if (!step.empty() && step != ".") {
      steps.push_back(step);
    }
  }
  return join(steps, "/");
}

std::pair<Root, std::string> UserRoots::locate(std::string_view path) const {
  if (!path.starts_with('/')) return {Root::source, std::string(path)};
  const auto rest = [&](std::size_t start) {
    return std::string(path.substr(std::min(path.find_first_not_of('/', start), path.size())));
  };
  for (std::size_t i = 0; i < include_dirs.size(); ++i) {
    const std::string& dir = include_dirs[i];
    if (!dir.empty() && is_inside(path, dir)) return {include_root(i), rest(dir.size())};
  }
  return {Root::absolute, rest(0)};
}

const HeaderText* UserRoots::find_frozen(Root root, std::string_view path) const {
  const auto dir = root >= Root::source ? folder(root) : std::nullopt;
  const std::string name = dir ? resolve_dots(concat(*dir, path)) : std::string(path);
  for (const HeaderText& header : frozen.value()) {
    if (header.root == (dir ? Root::source : root) && header.path == name) return &header;
  }
  return nullptr;
}

}  // namespace kjit
