#include "run/journal.h"

#include <fcntl.h>

#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/folders.h"
#include "run/interface/run.h"

// A record is one line, written with one call, so that those of several processes never mix. It has
// the event's number, the microseconds, the tool and the reason, with tabs between them.
namespace kjit::run {
namespace {

/// The journals' paths, one on each line.
constexpr const char* journals_variable = "_KJIT_JOURNALS";

}  // namespace

void record(Event event, std::string_view tool, std::chrono::microseconds time,
            std::string_view reason) {
  const std::string journals = os::variable(journals_variable);
  const std::string line =
      concat(static_cast<int>(event), '\t', time.count(), '\t', tool, '\t', reason, '\n');
  for (const std::string_view path : split(journals, '\n')) {
    const os::Descriptor file(::open(std::string(path).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (file) file.write(line);
  }
}

struct Journal::Data {
  os::ScratchDir dir;
  std::string path = os::absolute(dir.path() + "/journal");
};

Journal::Journal() : data_(std::make_unique<Data>()) { os::overwrite_file(data_->path, ""); }

Journal::~Journal() = default;

std::pair<std::string, std::string> Journal::variable() const {
  const std::string outer = os::variable(journals_variable);
  return {journals_variable, outer.empty() ? data_->path : concat(outer, '\n', data_->path)};
}

Report Journal::read() const {
  Report report;
  const std::string text = os::read_file(data_->path).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> fields = split(line, '\t');
    const auto event = fields.size() == 4 ? to_number<int>(fields[0]) : std::nullopt;
    if (!event) continue;
    const std::chrono::microseconds time(to_number<std::int64_t>(fields[1]).value_or(0));
    switch (static_cast<Event>(*event)) {
      case Event::hit: ++report.hits, report.saved += time; break;
      case Event::compile: ++report.compiles, report.compiling += time; break;
      case Event::forbidden: ++report.forbidden; break;
      case Event::uncached: ++report.uncached[{std::string(fields[2]), std::string(fields[3])}];
    }
  }
  return report;
}

}  // namespace kjit::run
