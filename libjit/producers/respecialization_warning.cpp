#include "producers/respecialization_warning.h"

namespace kjit::producers {
namespace {

constexpr std::size_t too_many_values = 200;
constexpr std::size_t most_templates = 256;

}  // namespace

void RespecializationWarning::note_compile(const Request& request) {
  std::vector<std::pair<std::string, std::string>> items;
  for (std::string& value : request.specialization.arguments()) {
    items.emplace_back(concat("template argument ", items.size() + 1), std::move(value));
  }
  for (auto& [name, value] : request.specialization.defines()) {
    items.emplace_back("define " + name, std::move(value));
  }

  const std::lock_guard lock(mutex_);
  if (templates_.size() >= most_templates) {
    std::erase_if(templates_, [](const auto& known) { return !known.second.warned; });
  }
  History& history = templates_[data_of(request.source).content];
  if (history.warned) return;
  for (auto& [name, value] : items) {
    std::set<std::string>& values = history.values[name];
    values.insert(std::move(value));
    if (values.size() < too_many_values) continue;
    log_.warn(
        request.str(), ": ", name, " has had ", values.size(),
        " values, and each costs a compile; pass it at the launch, or round it to a few sizes");
    history = {.warned = true};
    return;
  }
}

}  // namespace kjit::producers
