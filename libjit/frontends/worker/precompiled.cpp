#include "frontends/worker/precompiled.h"

#include <algorithm>

#include "os/files.h"

namespace kjit::frontends {
namespace {

constexpr std::size_t worthwhile_bytes = 1 << 20;
constexpr std::size_t most_kept = 4;

}  // namespace

std::string PrecompiledHeaders::option_for(Digest source, FileView& files) {
  const auto known = std::ranges::find(recent_, source, &Source::digest);
  if (known == recent_.end()) return "";
  recent_.splice(recent_.begin(), recent_, known);
  const std::string path = path_of(source);
  known->is_ready =
      known->is_ready && os::stamp_of(path.c_str()) && files.replay(known->dependencies);
  if (known->is_ready) return "--use-pch=" + path;
  os::remove_file(path);
  return "--create-pch=" + path;
}

void PrecompiledHeaders::record(Digest source, const FileView& files, bool created) {
  if (created) {
    recent_.front() = {source, true, files.dependencies()};
  } else if (files.bytes_read() >= worthwhile_bytes &&
             std::ranges::find(recent_, source, &Source::digest) == recent_.end()) {
    recent_.push_front({.digest = source});
  }
  if (recent_.size() > most_kept) {
    os::remove_file(path_of(recent_.back().digest));
    recent_.pop_back();
  }
}

}  // namespace kjit::frontends
