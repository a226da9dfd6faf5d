#include "frontends/worker/leading_includes.h"

#include <algorithm>

#include "base/text.h"
#include "frontends/host_code/tokens.h"

namespace kjit::frontends {

std::optional<LeadingIncludes> split_leading_includes(const Job& job) {
  const auto includes_a_file = [](const std::string& option) {
    return contains(option, "-include");
  };
  if (job.debug || job.hides_host_headers || !job.device_code.empty() ||
      std::ranges::any_of(job.options, includes_a_file))
    return std::nullopt;
  const std::string_view source = job.source;
  LeadingIncludes found{.rest = job.source};
  std::size_t done = 0;
  for (const host_code::Token& token : host_code::tokenize(source)) {
    const auto start = static_cast<std::size_t>(token.text.data() - source.data());
    // The tokens pass over `#if 0`.
    if (!token.is_directive() || contains(source.substr(done, start - done), "#")) break;
    const auto words = host_code::tokens_of_directive(token);
    if (words.size() < 4 || words[0] != "include" || words[1] != "<" || words.back() != ">") break;
    const std::string_view line(token.text.data(), words.back().text.data() + 1);
    if (contains(line, "\n")) break;
    found.lines += concat(line, '\n');
    found.rest.replace(start, line.size(), line.size(), ' ');
    done = start + token.text.size();
  }
  return found.lines.empty() ? std::nullopt : std::optional(std::move(found));
}

}  // namespace kjit::frontends
