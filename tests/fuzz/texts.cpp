#include <kjit/config.h>
#include <kjit/error.h>
#include <kjit/specialization.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "core/architecture.h"
#include "core/source_text.h"
#include "drivers/device_name.h"
#include "remote/stores/url.h"
#include "targets.h"

// The parsers of what users type.
namespace fuzz {
namespace {

using namespace kjit;

void check_text_form(const Specialization& made) {
  require(made.text().size() <= limits::specialization_bytes, "a text is within its limit");
  require(Specialization::parse(made.text()) == made, "a text is read back as it was");

  std::vector<std::string> items = made.arguments();
  std::string previous;
  for (const auto& [name, value] : made.defines()) {
    require(std::exchange(previous, name) < name, "defines are sorted, and each is there once");
    items.push_back(concat(name, '=', value));
  }
  require(join(items, ",") == made.text(), "the pieces make up the text");
}

/// Takes each line as an argument, or as a define if it starts with a capital.
void build_by_lines(std::string_view input) {
  Specialization made;
  for (const std::string_view line : split(input, '\n')) {
    const Specialization before = made;
    const bool is_define = !line.empty() && line[0] >= 'A' && line[0] <= 'Z';
    const auto step = [&] {
      return is_define ? &made.define(line.substr(0, 1), line.substr(1)) : &made.add(line);
    };
    require(accepted<InvalidArgument>(step) || made == before, "a refusal changes nothing");
  }
  check_text_form(made);
}

}  // namespace

void targets(std::string_view input) {
  const auto target = accepted<InvalidArgument>([&] { return kjit::Target::parse(input); });
  if (!target) return;
  const auto again = kjit::Target::parse(target->str());
  require(again == *target && again.backend() == target->backend(), "a name is canonical");
  require(can_run(*target, *target), "a device runs its own code");

  // The list is as long as the number, and is only ever made for a real device.
  const auto cuda = CudaArchitecture::parse(target->str());
  if (cuda && cuda->number > 130) return;
  const std::vector<kjit::Target> runnable = runnable_targets(*target);
  require(runnable.at(0) == *target, "a device's own target is its best");
  for (const kjit::Target& code : runnable) require(can_run(*target, code), "a listed target runs");
}

void devices(std::string_view input) {
  using drivers::DeviceName;
  const auto name = DeviceName::parse(input);
  if (!name || name->kind != DeviceName::Kind::exact) return;
  require(name->id.starts_with(name_of(name->backend)), "an id starts with its back end");
  const auto again = DeviceName::parse(name->id);
  require(again && again->id == name->id && again->backend == name->backend, "an id is canonical");
}

void specializations(std::string_view input) {
  const auto parsed = accepted<InvalidArgument>([&] { return Specialization::parse(input); });
  if (parsed) check_text_form(*parsed);
  build_by_lines(input);
}

void settings(std::string_view input) {
  if (const auto size = accepted<InvalidArgument>([&] { return parse_size(input); })) {
    require(parse_size(concat(*size)) == *size, "a size in bytes is read back as it was");
  }
  if (const auto time = accepted<InvalidArgument>([&] { return parse_duration(input); })) {
    require(parse_duration(concat(time->count(), "ms")) == *time, "so is a duration");
  }
  if (const auto dtype = accepted<InvalidArgument>([&] { return parse_dtype(input); })) {
    require(parse_dtype(name_of(*dtype)) == *dtype, "so is a dtype");
  }
  if (const auto url = accepted<InvalidArgument>([&] { return remote::Url::parse(input); })) {
    const auto shown = remote::Url::parse(url->str());
    require(shown.authority() == url->authority() && shown.path == url->path, "so is a URL");
    require(shown.user.empty() && shown.password.empty(), "a URL is shown without its secrets");
  }
  if (const auto text = accepted<InvalidArgument>([&] { return normalize_source(input, "k"); })) {
    require(normalize_source(' ' + *text, "k") == ' ' + *text, "source is normalized at once");
  }
}

}  // namespace fuzz
