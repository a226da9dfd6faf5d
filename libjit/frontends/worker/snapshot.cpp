#include "frontends/worker/snapshot.h"

#include <algorithm>

#include "base/hash.h"
#include "base/limits.h"
#include "base/text.h"
#include "frontends/worker/interpose.h"
#include "os/files.h"

namespace kjit::frontends {

const Snapshot::File* Snapshot::find(Root root, const std::string& path) {
  const File* const file = peek(root, path);
  return dependencies_[{root, path}] = file;
}

const Snapshot::File* Snapshot::peek(Root root, const std::string& path) {
  const auto known = seen_.find({root, path});
  if (known != seen_.end()) return known->second;
  const File* const file = read(root, path);
  return seen_[{root, path}] = file;
}

const Snapshot::File* Snapshot::read(Root root, const std::string& path) {
  if (root == Root::toolchain) {
    for (const std::string& dir : setup_.include_dirs) {
      if (const File* file = read_file(concat(dir, '/', path))) return file;
    }
    return nullptr;
  }
  if (roots_.frozen) {
    const HeaderText* header = roots_.find_frozen(root, path);
    return header != nullptr ? keep("frozen " + header->identity(), header->text) : nullptr;
  }
  const auto folder = roots_.folder(root);
  return folder ? read_file(*folder + path) : nullptr;
}

const Snapshot::File* Snapshot::read_file(const std::string& path) {
  const auto stamp = os::stamp_of(path.c_str());
  if (!stamp) return nullptr;
  // A file that is replaced during the job may pass its inode on to another.
  const std::string identity(bytes_of(*stamp));
  if (const auto known = by_identity_.find(identity); known != by_identity_.end()) {
    return &known->second;
  }
  if (stamp->size > limits::source_bytes) {
    throw InvalidArgument(in_quotes(path) + " is past the limit of 64 MiB for a source file");
  }
  auto bytes = os::read_file(path, limits::source_bytes + 1);
  if (!bytes) throw os::SystemError("can't read " + in_quotes(path));
  return keep(identity, std::move(*bytes));
}

const Snapshot::File* Snapshot::keep(const std::string& identity, std::string bytes) {
  const auto [place, is_new] = by_identity_.try_emplace(identity);
  if (is_new) {
    bytes_read_ += bytes.size();
    const Digest digest = hash(bytes);
    place->second = {std::move(bytes), digest, new_file_number()};
  }
  return &place->second;
}

bool Snapshot::holds(const std::vector<Dependency>& dependencies) {
  const auto identify = [&](Root root, const std::string& path) {
    const File* const file = peek(root, path);
    return file != nullptr ? concat(file->number) : "";
  };
  const auto is_unchanged = [&](const Dependency& dependency) {
    try {
      if (dependency.root == Root::twins) return twins_hold(dependency, identify);
      const File* const file = peek(dependency.root, dependency.path);
      return dependency.content == (file != nullptr ? std::optional(file->digest) : std::nullopt);
    } catch (const Error&) {
      return false;  // The compiler will meet the same fault, if it still needs the file.
    }
  };
  return std::ranges::all_of(dependencies, is_unchanged);
}

void Snapshot::adopt(const std::vector<Dependency>& dependencies) {
  for (const Dependency& dependency : dependencies) {
    if (dependency.root != Root::twins) find(dependency.root, dependency.path);
  }
}

std::vector<Dependency> Snapshot::dependencies() const {
  std::vector<Dependency> list;
  std::map<Digest, std::vector<Twin>> by_content;
  list.reserve(dependencies_.size());
  for (const auto& [place, file] : dependencies_) {
    const auto& [root, path] = place;
    list.push_back({root, path, file != nullptr ? std::optional(file->digest) : std::nullopt});
    if (file != nullptr && root != Root::toolchain) {
      by_content[file->digest].push_back({root, path, concat(file->number)});
    }
  }
  for (const auto& [content, twins] : by_content) {
    if (twins.size() > 1) list.push_back(twins_dependency(twins));
  }
  return list;
}

std::vector<HeaderText> Snapshot::headers() const {
  std::vector<HeaderText> list;
  for (const auto& [place, file] : dependencies_) {
    if (file != nullptr && place.first != Root::toolchain) {
      list.push_back({place.first, place.second, file->bytes});
    }
  }
  return list;
}

}  // namespace kjit::frontends
