#include <kjit/cache.h>
#include <kjit/engine.h>
#include <nanobind/stl/filesystem.h>

#include "templates.h"

namespace kjit::python {
namespace {

using namespace std::chrono_literals;
using Path = std::filesystem::path;
using Text = const std::string&;
using python::dict_of;

nb::dict dict_of(const Stats& stats) {
  nb::dict result;
  for (const auto& [name, count] : stats.items()) result[std::string(name).c_str()] = count;
  return result;
}

nb::dict dict_of(const CacheUsage& usage) {
  return dict_of({{"entries", nb::cast(usage.entries)}, {"bytes", nb::cast(usage.bytes)}});
}

nb::dict prewarm(const Source& source, const nb::iterable& specializations,
                 const std::vector<std::string>& targets, nb::handle defines) {
  std::vector<Request> requests;
  for (const nb::handle each : specializations) {
    const nb::object arguments = nb::isinstance<nb::tuple>(each) || nb::isinstance<nb::list>(each)
                                     ? nb::borrow(each)
                                     : nb::make_tuple(each);
    const Specialization specialization = specialization_from(arguments, defines);
    for (Text target : targets) {
      requests.push_back({source.code, specialization, Target::parse(target)});
    }
  }
  const Progress done = released([&] {
    const Batch batch = default_engine()->submit(std::move(requests));
    while (!batch.wait_for(50ms)) {
      if (should_stop()) throw Cancelled("prewarm was interrupted");
    }
    const Progress progress = batch.progress();
    for (std::size_t i = 0; i < progress.total; ++i) batch.get(i);
    return progress;
  });
  return dict_of({{"compiled", nb::cast(done.compiled)}, {"cached", nb::cast(done.cached)}});
}

/// A Cache is for one thread at a time, so each call opens its own.
struct CacheLocation {
  std::optional<Path> path;

  auto with(const auto& use) const {
    return released([&] {
      Cache cache = path ? Cache::open(*path) : Cache(default_engine()->config());
      return use(cache);
    });
  }
};

/// A target is spelled as anywhere else, or is one of the two that only stored entries have.
EntryFilter filter_for(Text target, Text entry) {
  const bool is_as_stored = target.empty() || target == "opencl" || target == "any";
  return {.target = is_as_stored ? target : Target::parse(target).str(), .entry = entry};
}

nb::list entries_of(const CacheLocation& place, Text target, Text entry) {
  std::vector<EntrySummary> found;
  place.with([&](Cache& cache) {
    cache.list(filter_for(target, entry), [&](const EntrySummary& each) { found.push_back(each); });
  });
  nb::list entries;
  for (const EntrySummary& each : found) {
    entries.append(dict_of({{"key", nb::cast(each.key.str())},
                            {"entry", nb::cast(each.entry)},
                            {"specialization", nb::cast(each.specialization)},
                            {"target", nb::cast(each.target)},
                            {"bytes", nb::cast(each.bytes)}}));
  }
  return entries;
}

}  // namespace

void bind_cache(nb::module_& module) {
  module.def(
      "stats", [] { return dict_of(released([] { return default_engine()->stats(); })); },
      nb::sig("def stats() -> dict[str, int]"), "This process's hits, misses and compiles.");
  module.def(
      "refresh", [] { released([] { default_engine()->refresh(); }); },
      "Makes the next requests look at headers and compilers again.");
  module.def(
      "prewarm", prewarm, "template"_a, "specializations"_a, nb::kw_only(), "targets"_a,
      "defines"_a = nb::none(),
      nb::sig("def prewarm(template: Template, specializations: Iterable[object], *, targets: "
              "Sequence[str], defines: Mapping[str, object] | None = None) -> dict[str, int]"),
      "Compiles each tuple of template arguments for each target, together and in parallel."
      "\n\nGives the counts `compiled` and `cached`. If any fail, the rest are still cached, "
      "and the first error is raised.");

  nb::class_<CacheLocation>(module, "Cache", "A cache folder or a bundle, to inspect and maintain.")
      .def(nb::init<std::optional<Path>>(), "path"_a = nb::none(),
           "With no path, the one that this process uses.")
      .def_prop_ro(
          "path",
          [](const CacheLocation& self) { return self.with([](Cache& c) { return c.path(); }); },
          "Where it is.")
      .def(
          "usage",
          [](const CacheLocation& self) {
            return dict_of(self.with([](Cache& c) { return c.usage(); }));
          },
          nb::sig("def usage(self) -> dict[str, int]"), "The counts `entries` and `bytes`.")
      .def("entries", entries_of, nb::kw_only(), "target"_a = "", "entry"_a = "",
           nb::sig("def entries(self, *, target: str = '', entry: str = '') -> list[dict[str, "
                   "typing.Any]]"),
           "Each one's `key`, `entry`, `specialization`, `target` and `bytes`.")
      .def(
          "purge",
          [](const CacheLocation& self, Text target, Text entry) {
            return dict_of(self.with([&](Cache& c) { return c.purge(filter_for(target, entry)); }));
          },
          nb::kw_only(), "target"_a = "", "entry"_a = "",
          nb::sig("def purge(self, *, target: str = '', entry: str = '') -> dict[str, int]"),
          "Removes the entries that match, or all, and counts them.")
      .def(
          "verify",
          [](const CacheLocation& self, bool repair) {
            return self.with([&](Cache& c) { return c.verify(repair).problems; });
          },
          nb::kw_only(), "repair"_a = false, "Checks every entry, and lists the problems.")
      .def(
          "export_bundle",
          [](const CacheLocation& self, const Path& path) {
            return dict_of(self.with([&](Cache& c) { return c.export_bundle(path); }));
          },
          "path"_a,
          nb::sig("def export_bundle(self, path: str | os.PathLike[str]) -> dict[str, int]"),
          "Writes all its entries to one file, for `KJIT_BUNDLES` or `import_bundle`.")
      .def(
          "import_bundle",
          [](const CacheLocation& self, const Path& path) {
            return dict_of(self.with([&](Cache& c) { return c.import_bundles({path}); }));
          },
          "path"_a,
          nb::sig("def import_bundle(self, path: str | os.PathLike[str]) -> dict[str, int]"),
          "Adds a bundle's entries, and counts the new ones.");
}

}  // namespace kjit::python
