#include "frontends/worker/precompiled_prelude.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "frontends/worker/options.h"
#include "frontends/worker/unit.h"
#include "os/files.h"

namespace kjit::frontends {
namespace {

/// LLVM ends its process if it can't write the header.
bool has_room_in(const std::string& dir) {
  constexpr std::uintmax_t ample_bytes = 256 << 20;
  std::error_code fault;
  return std::filesystem::space(dir, fault).available >= ample_bytes && !fault;
}

}  // namespace

Reply PrecompiledPrelude::run(const Job& job, const std::function<bool(const std::string&)>& make,
                              const std::function<Reply(const std::string&)>& compile) {
  constexpr std::size_t most_variants = 8;
  // An option may name a file, and line information would name the header's temporary folder.
  if (job.language != Language::cuda || job.debug || includes_by_option(job) ||
      !paths_in_options(job).empty()) {
    return compile("");
  }
  const Digest digest =
      Hasher("prelude").add("text", unit_prelude(job)).add("options", encode(job.options)).finish();
  const std::string path = path_of(digest);
  const auto known = std::ranges::find(recent_, digest, &Variant::digest);
  if (known == recent_.end()) {
    recent_.push_front({digest});
    if (recent_.size() > most_variants) {
      os::remove_file(path_of(recent_.back().digest));
      recent_.pop_back();
    }
    return compile("");
  }
  recent_.splice(recent_.begin(), recent_, known);
  if (known->state == State::seen)
    known->state = has_room_in(dir_) && make(path) ? State::made : State::unfit;
  if (known->state == State::unfit) return compile("");

  Reply quick = compile(path);
  // A log that points into the header would show another way to it.
  if (quick.verdict == Verdict::built && !contains(quick.log, "note: ")) return quick;
  Reply plain = compile("");
  if (plain.verdict != quick.verdict) known->state = State::unfit;
  return plain;
}

}  // namespace kjit::frontends
