#include "drivers/device_name.h"

#include "base/text.h"

namespace kjit::drivers {

std::optional<DeviceName> DeviceName::parse(std::string_view text) {
  std::string name = lower(trim(text));
  if (name == "auto") return DeviceName{Kind::automatic};
  if (name == "cpu") return DeviceName{Kind::cpu};
  if (to_number<unsigned>(name)) name.insert(0, "cuda");

  for (const Backend backend : {Backend::cuda, Backend::hip, Backend::opencl}) {
    if (!name.starts_with(name_of(backend))) continue;
    std::string_view rest = std::string_view(name).substr(name_of(backend).size());
    if (rest.size() > 1 && rest.starts_with(':')) rest.remove_prefix(1);

    std::vector<unsigned> numbers;
    for (const std::string_view piece :
         rest.empty() ? std::vector<std::string_view>{} : split(rest, ':')) {
      const auto number = to_number<unsigned>(piece);
      if (!number) return std::nullopt;
      numbers.push_back(*number);
    }
    const std::size_t wanted = backend == Backend::opencl ? 2 : 1;
    if (numbers.size() > wanted) return std::nullopt;
    numbers.resize(wanted);
    return DeviceName{Kind::exact, backend, concat(name_of(backend), join(numbers, ":"))};
  }
  return std::nullopt;
}

}  // namespace kjit::drivers
