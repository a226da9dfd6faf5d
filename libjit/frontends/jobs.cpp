#include "frontends/jobs.h"

#include <kjit/version.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "core/architecture.h"
#include "core/dtypes.h"
#include "core/source_text.h"
#include "core/specialization_text.h"
#include "core/template_data.h"

namespace kjit::frontends {
namespace {

/// An item of a specialization in the kernel's language. Adds the header that it needs.
std::string spell(std::string_view item, Language language, std::vector<std::string>& headers) {
  if (const auto verbatim = unquote_value(item)) return *verbatim;
  if (const auto dtype = dtype_named(item)) {
    const DTypeInfo& info = info_of(*dtype);
    if (language == Language::opencl && info.opencl_type.empty()) {
      throw InvalidArgument(concat("OpenCL C has no ", item, "; CUDA C++ has, on every back end"));
    }
    if (language == Language::opencl) return std::string(info.opencl_type);
    if (!info.cuda_header.empty() &&
        std::ranges::find(headers, info.cuda_header) == headers.end()) {
      headers.emplace_back(info.cuda_header);
    }
    return std::string(info.cuda_type);
  }
  if (const auto shape = item.starts_with('[') ? shape_from(item) : std::nullopt) {
    return language == Language::cuda ? concat("::kjit::Shape<", join(*shape), '>') : join(*shape);
  }
  // Neither is a valid literal of a signed type.
  if (item == "-9223372036854775808") return "(-9223372036854775807LL - 1)";
  const bool needs_suffix = to_number<std::uint64_t>(item) && !to_number<std::int64_t>(item);
  return concat(item, needs_suffix ? "ULL" : "");
}

/// An argument such as `act<float16>`, with each dtype in it spelled.
std::string spell_nested(std::string_view item, const OwnNames& own_names,
                         std::vector<std::string>& headers) {
  std::string spelled;
  const char* copied = item.data();
  for (const std::string_view name : nested_dtype_names(item)) {
    const auto own = own_names.find(std::string(name));
    spelled.append(copied, name.data());
    spelled += own != own_names.end() ? own->second : spell(name, Language::cuda, headers);
    copied = name.data() + name.size();
  }
  return spelled.append(copied, item.data() + item.size());
}

std::string name_expression(const Request& request, const OwnNames& own_names,
                            std::vector<std::string>& headers) {
  const std::vector<std::string> arguments = request.specialization.arguments();
  if (arguments.empty()) return request.source.entry();
  const auto spelled = [&](const std::string& item) {
    if (!nested_dtype_names(item).empty()) return spell_nested(item, own_names, headers);
    const auto own = is_dtype_alias(item) ? own_names.find(item) : own_names.end();
    return own != own_names.end() ? own->second
                                  : spell(with_dtype_names(item), Language::cuda, headers);
  };
  return concat(request.source.entry(), '<', join(arguments, ", ", spelled), '>');
}

/// Whether an option makes the compiler take more options, or code, from a file. kjit could not
/// follow what those go on to read.
bool loads_from_file(const std::string& option) {
  if (option.starts_with("-D") || option.starts_with("--define-macro") ||
      option.starts_with("--pre-include=")) {
    return false;
  }
  const std::string words = replace_all(replace_all(option, "=", ","), " ", ",");
  return std::ranges::any_of(split(words, ','), [](std::string_view word) {
    if (word.starts_with("--")) word.remove_prefix(1);
    return word.starts_with('@') ||
           std::ranges::count(std::array{"-options-file", "-optf", "-config", "-load", "-fplugin",
                                         "-fpass-plugin", "-load-pass-plugin", "-ivfsoverlay"},
                              word) != 0;
  });
}

}  // namespace

void check_request(const Request& request) {
  const TemplateData& source = data_of(request.source);
  const auto refuse = [&](std::string_view why) {
    throw InvalidArgument(concat(request.str(), ": ", why));
  };
  const auto cuda = CudaArchitecture::parse(request.target.str());
  if (source.language() == Language::opencl && request.target.backend() != Backend::opencl) {
    refuse("OpenCL C builds only for spirv64");
  }
  if (source.language() == Language::ptx && (!cuda || cuda->is_ptx)) {
    refuse("PTX and relocatable code build only for sm_ targets");
  }
  if (source.language() == Language::ptx && !request.specialization.text().empty()) {
    refuse("PTX takes no template arguments or defines");
  }
  for (const std::string& option : source.options.options) {
    if (option.starts_with(compiler_option) && !option.ends_with("=nvcc") &&
        !option.ends_with("=hipcc")) {
      refuse(concat("option ", in_quotes(option),
                    " names no compiler that kjit can run; valid: nvcc, hipcc"));
    }
    if (!loads_from_file(option)) continue;
    refuse(concat("option ", in_quotes(option),
                  " loads options or code from a file, where the cache would not see an edit; "
                  "give the options themselves"));
  }
  if (request.specialization.arguments().empty()) return;
  if (source.language() != Language::cuda) refuse("OpenCL C has no templates; use defines");
  if (source.entry.empty()) refuse("template arguments need the name of a kernel, as the entry");
}

bool can_share_compile(const Request& request) {
  const TemplateData& source = data_of(request.source);
  // Relocatable code is linked later, where its neighbours would be defined twice.
  const auto links_later = [](std::string_view option) {
    return contains(option, "rdc") || contains(option, "relocatable") || contains(option, "lto") ||
           contains(option, "dlink") || option == "-dc" || option == "--device-c";
  };
  return !request.specialization.arguments().empty() && !source.options.debug &&
         std::ranges::none_of(source.options.options, links_later);
}

std::vector<std::string> argument_headers(const Request& request) {
  std::vector<std::string> headers;
  name_expression(request, {}, headers);
  return headers;
}

Job make_job(std::span<const Request* const> requests, const OwnNames& own_names) {
  const Request& first = *requests.front();
  const TemplateData& source = data_of(first.source);
  Job job{.language = source.language(),
          .target = first.target.str(),
          .name = source.options.name,
          .source = source.source,
          .headers = {source.options.headers.begin(), source.options.headers.end()},
          .roots = source.roots,
          .options = source.options.options,
          .kernels = source.names,
          .standard_headers = source.options.standard_headers,
          .debug = source.options.debug,
          .is_batch = requests.size() > 1,
          .release = KJIT_VERSION};
  for (const auto& [name, value] : first.specialization.defines()) {
    job.defines.emplace_back(name, spell(value, job.language, job.define_headers));
  }
  if (source.entry.empty()) return job;
  for (const Request* request : requests) {
    job.kernels.push_back(name_expression(*request, own_names, job.argument_headers));
  }
  return job;
}

bool uses_name(const Request& request, const Reply& reply, std::string_view name) {
  const auto in_header = [&](const HeaderText& header) {
    return kjit::uses_name(header.text, name);
  };
  return kjit::uses_name(request, name) || std::ranges::any_of(reply.headers, in_header);
}

}  // namespace kjit::frontends
