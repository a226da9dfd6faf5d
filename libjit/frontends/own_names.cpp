#include "frontends/own_names.h"

#include <algorithm>

#include "base/text.h"
#include "core/specialization_text.h"

namespace kjit::frontends {
namespace {

/// For `a::b::k`: the global namespace, `a::b::` and `a::`.
std::vector<std::string> scopes_around(std::string_view entry) {
  std::vector<std::string> scopes{""};
  entry = entry.substr(0, entry.find('<'));
  for (std::size_t end = entry.rfind("::"); end != 0 && end != entry.npos;
       end = entry.rfind("::")) {
    entry = entry.substr(0, end);
    scopes.push_back(concat(entry, "::"));
  }
  return scopes;
}

/// Compiles a using-declaration of the name after the source, and sees whether that draws an error.
bool declares(Job probe, const std::string& scope, std::string_view name,
              const std::function<Reply(const Job&)>& run) {
  constexpr std::string_view place = "kjit-name-probe";
  probe.kernels.clear();
  // In a device function, or it could be taken for host code and left out.
  probe.source +=
      concat("\n#ifndef ", name, "\n#line 1 \"", place,
             "\"\n__device__ void __kjit_probe() { using ", scope.empty() ? "::" : scope, name,
             "; }\n#endif\n", "#line 1 \"kjit-end\"\n#error no code is needed\n");
  const std::string log = run(probe).log;
  return std::ranges::none_of(split(log, '\n'), [&](std::string_view line) {
    return line.starts_with(place) && contains(line, "error") && !contains(line, "ambiguous");
  });
}

/// The names in a request that are dtypes unless the source declares them.
std::vector<std::string> yielding_names(const Request& request) {
  const std::vector<std::string_view> aliases = dtype_aliases_in(request.specialization.text());
  std::vector<std::string> names(aliases.begin(), aliases.end());
  for (const std::string& argument : request.specialization.arguments()) {
    for (const std::string_view name : nested_dtype_names(argument)) names.emplace_back(name);
  }
  return names;
}

}  // namespace

bool may_have_own_names(const Request& request, const Reply& reply) {
  return std::ranges::any_of(yielding_names(request), [&](std::string_view alias) {
    return uses_name(request, reply, alias);
  });
}

OwnNames find_own_names(const Request& request, const Job& job, const Reply& reply,
                        const std::function<Reply(const Job&)>& run) {
  OwnNames names;
  for (const std::string_view alias : yielding_names(request)) {
    if (names.contains(std::string(alias)) || !uses_name(request, reply, alias)) continue;
    for (const std::string& scope : scopes_around(request.source.entry())) {
      if (!declares(job, scope, alias, run)) continue;
      names.emplace(alias, concat(scope, alias));
      break;
    }
  }
  return names;
}

}  // namespace kjit::frontends
