#include "producers/debug_sources.h"

#include "actions/dependency_checker.h"
#include "cache/location.h"
#include "frontends/protocol.h"
#include "os/files.h"
#include "os/folders.h"

namespace kjit::producers {
namespace {

/// Whether a path stays inside the folder that it starts from.
bool stays_inside(std::string_view path) {
  int depth = 0;
  for (const std::string_view step : split(path, '/')) {
    if (step == ".." && --depth < 0) return false;
    if (step != ".." && step != "." && !step.empty()) ++depth;
  }
  return true;
}

void write_files(const std::string& dir, const TemplateData& source, const StoredResult& result) {
  const auto write = [&](const std::string& folder, const std::string& name,
                         const std::string& text) {
    const std::string relative = concat(folder, '/', name);
    const std::string path = concat(dir, '/', relative);
    if (!stays_inside(relative) || os::read_file(path) == text) return;
    os::make_dirs(os::parent_dir(path));
    os::replace_file(path, text);
  };
  const std::string beside_source = frontends::mounted_name(Root::source);
  write(beside_source, source.options.name, source.source);
  for (const auto& [name, text] : source.options.headers) {
    write(beside_source, name, text);
    write("memory", name, text);
  }
  for (const Dependency& header : result.dependencies) {
    if (!header.content || header.root == Root::absolute) continue;
    const Bytes text = actions::DependencyChecker::text_of(header, source.roots);
    if (text && hash(*text) == header.content) {
      write(frontends::mounted_name(header.root), header.path, *text);
    }
  }
}

}  // namespace

std::string debug_sources_dir(cache::LocalCache& local, const Key& key) {
  return local.database.folder(cache::sources_folder(key));
}

void write_debug_sources(cache::LocalCache& local, const Log& log, const Template& source,
                         const StoredResult& result) try {
  const std::string dir = debug_sources_dir(local, result.key);
  if (dir.empty()) return;
  write_files(dir, data_of(source), result);
  if (!local.entries.note_sources(result.key)) {
    log.warn("debuggers won't find the source: it needs a larger KJIT_CACHE_MAX_SIZE");
  }
} catch (const os::SystemError& error) {
  log.warn("debuggers won't find the source: ", error.what());
}

}  // namespace kjit::producers
