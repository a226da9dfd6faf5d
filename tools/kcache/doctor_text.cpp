#include "doctor_text.h"

#include <iostream>
#include <nlohmann/json.hpp>

namespace kcache {
namespace {

void say(int depth, const std::string& line) {
  std::cout << std::string(static_cast<std::size_t>(2 * depth), ' ') << printable(line, true)
            << '\n';
}

std::string text(const Json& value) { return value.get<std::string>(); }

std::string status(const Json& item, const std::string& if_sound) {
  return item["fault"].is_null() ? "ok: " + if_sound : "FAULT: " + text(item["fault"]);
}

void print_search(const Json& search) {
  say(0, "\ncompilers for " + text(search["backend"]));
  for (const Json& compiler : search["found"]) {
    say(1, text(compiler["name"]) + " at " + text(compiler["path"]));
    say(2, "targets: " + joined(compiler["targets"], " "));
    if (!compiler["include_dirs"].empty()) say(2, "headers: " + joined(compiler["include_dirs"]));
    say(2, status(compiler, "it compiled a kernel"));
  }
  if (!search["fault"].is_null()) say(1, status(search, ""));
  if (search["found"].empty()) say(1, "none; to get one, " + text(search["remedy"]));
  say(1, "searched:");
  for (const Json& place : search["searched"]) say(2, text(place));
}

}  // namespace

void print_doctors_report(const Json& report, unsigned faults) {
  say(0, "kjit " + version());
  for (const Json& search : report["compilers"]) print_search(search);
  say(0, "\nkcache run");
  const Json& run = report["run"];
  say(1, run.is_null() ? "not tried, since there is no NVRTC or hipRTC"
                       : status(run, "it cached a program's call of " + text(run["name"])));
  say(0, "\ndevices");
  for (const Json& device : report["devices"]) {
    say(1, text(device["id"]) + ": " + text(device["name"]) + ", " + text(device["target"]) + ", " +
               format_size(device["memory_bytes"]));
    say(2, text(device["driver"]));
    say(2, status(device, "it ran a kernel"));
  }
  for (const Json& driver : report["unavailable_drivers"]) say(1, "not available: " + text(driver));
  say(0, "\ncaches");
  for (const Json& cache : report["caches"]) {
    say(1, text(cache["path"]));
    say(2, status(cache, format_count(cache["entries"], "entry", "entries") + ", " +
                             format_size(cache["bytes"])));
  }
  if (const Json& shared = report["remote"]; !shared.is_null()) {
    say(1, text(shared["url"]));
    say(2, status(shared, std::string(shared["read_only"] ? "read" : "read and written") +
                              (shared["signed"] ? ", with a key" : ", with no key")));
  }
  say(0, faults == 0 ? "\nno faults" : '\n' + format_count(faults, "fault", "faults"));
}

}  // namespace kcache
