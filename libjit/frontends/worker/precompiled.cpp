#include "frontends/worker/precompiled.h"

#include <algorithm>

#include "os/files.h"

namespace kjit::frontends {
namespace {

constexpr std::size_t worthwhile_bytes = 1 << 20;
constexpr std::size_t most_kept = 4;

}  // namespace

std::string PrecompiledHeaders::option_for(Digest source, Snapshot& files) {
  const auto known = std::ranges::find(recent_, source, &Source::digest);
  if (known == recent_.end() || known->is_unfit) return "";
  recent_.splice(recent_.begin(), recent_, known);
  const std::string path = path_of(source);
  if (known->dependencies && os::stamp_of(path.c_str()) && files.adopt(*known->dependencies)) {
    return "--use-pch=" + path;
  }
  *known = {source};
  os::remove_file(path);
  return "--create-pch=" + path;
}

void PrecompiledHeaders::note_compile(Digest source, const Snapshot& files) {
  if (files.bytes_read() >= worthwhile_bytes &&
      std::ranges::find(recent_, source, &Source::digest) == recent_.end()) {
    recent_.push_front({source});
  }
  if (recent_.size() > most_kept) {
    os::remove_file(path_of(recent_.back().digest));
    recent_.pop_back();
  }
}

}  // namespace kjit::frontends
