// One tuning problem's results in the caches.
//
// A finished run is an action's result, whose toolchain and dependencies are those of the variants
// that were tried. An unfinished run is only metadata of the local cache, so nobody is served it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "tuner/record.h"
#include "tuner/services.h"

namespace kjit::tuner {

class ResultStore {
 public:
  /// Whether a stored record will do. `is_ours` says that this machine's compiler built its trials.
  using Filter = std::function<bool(const Record& record, bool is_ours)>;

  struct Callbacks {
    Filter is_wanted;
    std::function<void()> on_miss{};  ///< Before waiting for anyone who is tuning the same problem.
    std::function<Record()> search{};
  };

  ResultStore(const Services& services, const Template& source, std::string_view problem,
              const Device& device);
  ResultStore(const ResultStore&) = delete;
  ResultStore& operator=(const ResultStore&) = delete;

  Key key() const { return key_of(inputs_.recipe, inputs_.target); }
  /// How messages name the problem.
  const std::string& name() const { return name_; }

  /// The latest stored record, of whatever task.
  std::optional<Record> find();
  /// A stored record that is wanted, or else the one that `search` gives, which is then stored.
  /// One process in a cluster searches at a time. Throws CompileForbidden.
  Record get(const Callbacks& callbacks, const actions::RequestContext& context);
  /// The furthest that this task has got with this compiler, finished or not, or else `furthest`.
  Record resume(Record furthest);

  /// From now on, what is stored depends on all that this does.
  void depend_on(const StoredResult& result);
  void save_unfinished(const Record& record);
  void discard_unfinished(const Record& record);

  /// Chooses the compiler that would build for the device now, and returns its target. Nothing if
  /// there is none, or it may not be used.
  std::optional<Target> choose_compiler();

 private:
  class TuningAction;

  bool is_ours(const StoredResult& result) const;
  Digest unfinished_key(const Record& record) const;
  std::vector<Dependency> dependencies() const;

  const Services& services_;
  const Template source_;
  const Device device_;
  const std::string name_;
  const actions::Inputs inputs_;
  producers::ToolchainPtr toolchain_;               ///< Null if none is installed.
  std::map<std::string, Dependency> dependencies_;  ///< By their encoding.
  std::set<Digest> lists_;                          ///< Of the toolchain's, that are among them.
};

}  // namespace kjit::tuner
