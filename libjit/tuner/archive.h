#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "engine/pipeline.h"
#include "tuner/record.h"

namespace kjit::tuner {

/// One problem's place in the caches.
///
/// A result is an ordinary entry, whose toolchain and dependencies are those of the variants that
/// were tried. An unfinished run is only a fact of the local cache, so nobody takes it for one.
class Archive {
 public:
  Archive(engine::Pipeline& pipeline, const Template& source, std::string_view problem,
          const Device& device);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;

  const Key& key() const { return query_.key; }
  /// The stored result, of whatever task.
  std::optional<Record> find();
  /// The furthest that this task has got, finished or not; or else `furthest` itself. With
  /// `retries`, a result of this compiler that has undecided variants is not finished.
  Record resume(Record furthest, const TuningTask::Budget& budget, bool retries);

  /// From now on, what is stored depends on all that this does.
  void depend_on(const Binary& binary);
  void save_unfinished(const Record& record);
  /// Also ends the unfinished run. A record with no variant that works is not kept.
  void save(const Record& record);

  /// Settles on the compiler that would build for the device now, and returns its target. Nothing
  /// if there is none, or it may not be used.
  std::optional<Target> choose_compiler();

 private:
  std::optional<Binary> find_entry(std::optional<Digest> except);
  bool is_ours(const Binary& binary) const;
  Digest question(const Record& record) const;
  std::vector<Dependency> dependencies() const;

  engine::Pipeline& pipeline_;
  const Device device_;
  const Request request_;
  engine::Query query_;
  std::map<std::string, Dependency> dependencies_;  ///< By their encoding.
  std::set<Digest> lists_;                          ///< Of the toolchain's, that are among them.
};

}  // namespace kjit::tuner
