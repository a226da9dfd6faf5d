#include "frontends/worker/pch_store.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "os/addresses.h"
#include "os/files.h"
#include "os/folders.h"

namespace kjit::frontends {

void fields(auto& io, Is<PchRecord> auto& r) {
  io(r.state, r.dependencies, r.warnings, r.checksum);
}

namespace {

constexpr std::uint64_t max_bytes_of_records = 8 << 20;

Digest checksum_of(const os::Descriptor& file) {
  const std::size_t size = os::stamp_of(file).size;
  void* const bytes = ::mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, file.get(), 0);
  if (bytes == MAP_FAILED) throw os::SystemError("mmap");
  const Digest checksum = hash({static_cast<const char*>(bytes), size});
  ::munmap(bytes, size);
  return checksum;
}

os::Descriptor open_to_read(const std::string& path) {
  return os::Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

}  // namespace

PchStore::PchStore(PchFolder folder, const void* code) : folder_(std::move(folder)), code_(code) {
  if (!os::has_fixed_addresses()) folder_.path.clear();
}

std::string PchStore::path_of(Digest source, std::string_view extension) const {
  Hasher name("precompiled header 1");
  name.add("worker", revision)
      .add("tool", folder_.tool)
      .add("address", bytes_of(code_))
      .add("source", source);
  return concat(folder_.path, '/', name.finish().str(), extension);
}

std::optional<PchRecord> PchStore::record(Digest source) const try {
  if (folder_.path.empty()) return std::nullopt;
  const auto [checksum, bytes] = decode<std::pair<Digest, std::string>>(
      os::read_file(path_of(source, ".record")).value_or(""));
  return hash(bytes) == checksum ? std::optional(decode<PchRecord>(bytes)) : std::nullopt;
} catch (const Malformed&) {
  return std::nullopt;
}

os::Descriptor PchStore::open(Digest source, const PchRecord& record) const try {
  os::Descriptor file = open_to_read(path_of(source, ".pch"));
  if (!file || checksum_of(file) != record.checksum) return {};
  ::futimens(file.get(), nullptr);  // Marks it as just used.
  return file;
} catch (const os::SystemError&) {
  return {};
}

void PchStore::put(Digest source, PchRecord record, const std::string& header) const try {
  if (folder_.path.empty()) return;
  os::make_dir_like_parent(folder_.path);
  if (record.state == PchState::made) {
    const std::uint64_t size = std::filesystem::file_size(header);
    if (size > folder_.max_bytes) return put(source, {PchState::unfit}, "");
    trim(".pch", folder_.max_bytes - size);
    record.checksum = checksum_of(open_to_read(header));
    // A worker may have the old file open. Until the new one is whole, its checksum turns it down.
    const std::string path = path_of(source, ".pch");
    os::remove_file(path);
    std::error_code fault;
    std::filesystem::create_hard_link(header, path, fault);
    if (fault && !std::filesystem::copy_file(header, path, fault)) {
      os::remove_file(path);
      record = {PchState::unfit};
    }
  }
  const std::string bytes = encode(record);
  os::replace_file(path_of(source, ".record"), encode(std::pair(hash(bytes), bytes)));
  trim(".record", max_bytes_of_records);
} catch (const std::runtime_error&) {
  // The next worker makes its own.
}

/// Removes the least recently used files of one kind, until the rest fit.
void PchStore::trim(std::string_view extension, std::uint64_t max_bytes) const {
  std::vector<std::pair<os::Stamp, std::string>> files;
  for (std::string& path : os::entries_starting(folder_.path, "")) {
    const auto stamp = is_pch_file(os::file_name(path)) && path.ends_with(extension)
                           ? os::stamp_of(path.c_str())
                           : std::nullopt;
    if (stamp) files.emplace_back(*stamp, std::move(path));
  }
  std::ranges::sort(files, std::greater{}, [](const auto& file) { return file.first.modified_ns; });
  std::uint64_t bytes = 0;
  for (const auto& [stamp, path] : files) {
    bytes += std::max<std::uint64_t>(stamp.size, 4096);
    if (bytes > max_bytes) os::remove_file(path);
  }
}

}  // namespace kjit::frontends
