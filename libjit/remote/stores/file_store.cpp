#include <kjit/key.h>

#include <cerrno>

#include "base/limits.h"
#include "os/files.h"
#include "os/folders.h"
#include "remote/stores/conditional_file.h"
#include "remote/stores/detached.h"
#include "remote/stores/object_leases.h"
#include "remote/stores/partial_replies.h"
#include "remote/stores/stores.h"

namespace kjit::remote {
namespace {

constexpr unsigned shard_count = 256;

/// Blocking work on a folder of files, each in a subfolder named by its first two digits. A file is
/// published by a rename and never written again, so it needs no lock.
struct Folder {
  std::string path_of(const std::string& name) const {
    return concat(root, '/', name.substr(0, 2), '/', name);
  }

  /// A subfolder keeps the permissions that the root had when it was made.
  void check_private(const std::string& file) const {
    if (!rules.must_be_private) return;
    if (!os::others_can_write(root) && !os::others_can_write(os::parent_dir(file))) return;
    throw CacheError(
        "other users can write to it, and its entries are executable code; set KJIT_REMOTE_KEY");
  }

  std::optional<std::string> read(const std::string& name) const {
    const std::string path = path_of(name);
    check_private(path);
    const auto stamp = os::stamp_of(path.c_str());
    if (stamp && rules.must_be_private && os::others_can_write(path)) {
      throw CacheError(concat("other users can write to its file ", name.substr(0, 2), '/', name,
                              ", which is executable code; delete it, or set KJIT_REMOTE_KEY"));
    }
    if (stamp && stamp->size > limits::remote_object_bytes) refuse_oversized_reply();
    auto bytes = os::read_file(path, limits::remote_object_bytes);
    // On NFS a file that another machine replaces meanwhile is stale.
    if (bytes || errno == ENOENT || errno == ESTALE) return bytes;
    throw os::SystemError("can't read " + in_quotes(path));
  }

  /// False if the store has ended.
  bool make_room_for(const std::string& path) const {
    if (rules.ends_with_parent && !os::is_dir(os::parent_dir(root)) && errno == ENOENT)
      return false;
    os::make_dirs(root);
    check_private(path);
    os::make_dir_like_parent(os::parent_dir(path));
    return true;
  }

  void write(const Object& object) const try {
    const std::string path = path_of(object.name);
    if (!make_room_for(path)) return;
    os::publish_bytes(path, object.bytes);
    if (rules.max_bytes != UINT64_MAX) trim_beside(path);
  } catch (const os::SystemError& error) {
    throw Declined(error.what());
  }

  bool write_if(const Object& object, const std::optional<std::string>& expected) const try {
    const std::string path = path_of(object.name);
    return make_room_for(path) && write_file_if(path, object.bytes, expected);
  } catch (const os::SystemError& error) {
    throw Declined(error.what());
  }

  /// Names are hashes, so each subfolder gets an even share, and no node has to list them all.
  void trim_beside(const std::string& newest) const {
    std::vector<std::pair<os::Stamp, std::string>> files;
    for (const std::string& path : os::entries_starting(os::parent_dir(newest), "")) {
      const std::string name = os::file_name(path);
      const std::string object = name.substr(0, name.rfind(".partial-"));
      if (!is_object_name(object) || !rules.may_evict(object)) continue;
      if (const auto stamp = os::stamp_of(path.c_str())) files.emplace_back(*stamp, path);
    }
    std::ranges::sort(files, std::greater{}, [](const auto& f) { return f.first.modified_ns; });
    std::uint64_t total = 0;
    for (const auto& [stamp, path] : files) {
      total += stamp.size;
      if (total > rules.max_bytes / shard_count && path != newest) os::remove_file(path);
    }
  }

  void remove(const std::string& name) const {
    const std::string path = path_of(name);
    if (os::remove_file(path) || errno == ENOENT) return;
    throw Declined(os::SystemError("can't remove " + in_quotes(path)).what());
  }

  Page list(unsigned shard) const {
    if (!os::is_dir(root) && errno != ENOENT) throw os::SystemError("can't open the folder");
    Page page{.next = shard + 1 < shard_count ? concat(shard + 1) : ""};
    const std::string digits = Digest{0, shard}.str().substr(30);
    for (const std::string& path : os::entries_starting(concat(root, '/', digits), digits)) {
      const auto stamp = os::stamp_of(path.c_str());
      std::string name = os::file_name(path);
      if (stamp && is_object_name(name)) page.items.push_back({std::move(name), stamp->size});
    }
    return page;
  }

  std::string root;
  FolderRules rules;
};

class FileStore final : public ObjectLeases {
 public:
  explicit FileStore(Folder folder) : folder_(std::move(folder)) {}

  Replies get(std::span<const std::string> names, Deadline& deadline) override {
    auto objects = std::make_shared<PartialReplies>(names.size());
    for_each(names, deadline, [objects](const Folder& folder, const auto& name, std::size_t i) {
      return objects->fill(i, [&] { return folder.read(name); });
    });
    return objects->finish();
  }

  void put(std::span<const Object> objects, Deadline& deadline) override {
    for (const Object& object : objects) deadline.allow_for_sending(object.bytes.size());
    for_each(objects, deadline, [](const Folder& folder, const Object& object, std::size_t) {
      return folder.write(object), std::size_t{0};
    });
  }

  void remove(std::span<const std::string> names, Deadline& deadline) override {
    for_each(names, deadline, [](const Folder& folder, const std::string& name, std::size_t) {
      return folder.remove(name), std::size_t{0};
    });
  }

  std::optional<Page> list(const std::string& cursor, Deadline& deadline) override {
    auto page = std::make_shared<Page>();
    const unsigned shard = to_number<unsigned>(cursor).value_or(0);
    for_each(std::span(&shard, 1), deadline, [page](const Folder& folder, unsigned n, std::size_t) {
      *page = folder.list(n);
      return std::size_t{0};
    });
    return std::move(*page);
  }

 private:
  Versions get_versions(std::span<const std::string> names, Deadline& deadline) override {
    auto versions = std::make_shared<Versions>(names.size());
    for_each(names, deadline, [versions](const Folder& folder, const auto& name, std::size_t i) {
      folder.check_private(folder.path_of(name));
      if (const auto file = read_version(folder.path_of(name))) {
        (*versions)[i] = Version{file->bytes, file->bytes, file->age};
      }
      return std::size_t{0};
    });
    return std::move(*versions);
  }

  bool put_if(std::span<const ConditionalPut> puts, Deadline& deadline) override {
    auto has_written_all = std::make_shared<std::atomic<bool>>(true);
    for_each(puts, deadline, [has_written_all](const Folder& folder, const auto& put, std::size_t) {
      if (!folder.write_if(put.object, put.replaces)) *has_written_all = false;
      return std::size_t{0};
    });
    return *has_written_all;
  }

  /// The tasks get copies of all that they use, since they may outlive the call.
  template <class Item>
  void for_each(std::span<const Item> items, Deadline& deadline, const auto& task) const {
    run_detached(items.size(), deadline,
                 [task, folder = folder_, copies = std::vector(items.begin(), items.end())](
                     std::size_t i) { return task(folder, copies[i], i); });
  }

  Folder folder_;
};

}  // namespace

Connector file_store(const Url& url, FolderRules rules) {
  if ((!url.host.empty() && url.host != "localhost") || url.path.empty()) {
    throw InvalidArgument("a folder's URL has three slashes and a full path: file:///FOLDER");
  }
  return [folder = Folder{url.path, rules}]() -> std::unique_ptr<Store> {
    return std::make_unique<FileStore>(folder);
  };
}

}  // namespace kjit::remote
