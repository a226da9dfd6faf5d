#include <algorithm>
#include <array>

#include "base/text.h"
#include "core/dtypes.h"
#include "formats/compiler_log.h"
#include "frontends/compiler_driver.h"
#include "frontends/jobs.h"

namespace kjit::frontends {
namespace {

/// A debug compile names the user's files by their copies in the cache.
std::string without_sources_dir(const Job& job, const std::string& log, std::string_view instead) {
  if (job.sources_dir.empty()) return log;
  const std::string dir = job.sources_dir + '/';
  return replace_all(replace_all(log, dir, instead), replace_all(dir, "\"", "'"), instead);
}

/// The log with the user's own folders in place of the mount's.
std::string located_log(const Job& job, const Reply& reply) {
  std::string log = '\n' + without_sources_dir(job, reply.log, mount);
  log = replace_all(log, " when compiling for .", ".");  // clang, with no processor to name.
  const std::string source_dir = job.roots.folder(Root::source).value_or("");
  for (const char* after : {"(", ":"}) {
    log =
        replace_all(log, concat('\n', job.name, after), concat('\n', source_dir, job.name, after));
  }
  for (const Root root : job.roots.all()) {
    log = replace_all(log, concat(mount, mounted_name(root), '/'),
                      job.roots.folder(root).value_or(""));
  }
  log = replace_all(log, concat(mount, "memory/"), "");
  return std::string(trim(replace_all(log, mount, "")));
}

/// The first identifier after `at` that a parenthesis follows, skipping attributes.
std::string_view declared_name(std::string_view text, std::size_t at) {
  int depth = 0;
  for (std::size_t i = at; i < text.size() && text[i] != ';' && text[i] != '{'; ++i) {
    if (text[i] == ')') --depth;
    if (text[i] != '(' || depth++ > 0) continue;
    const std::string_view before = trim(text.substr(at, i - at));
    const auto start = std::find_if_not(before.rbegin(), before.rend(), is_word_character).base();
    const std::string_view name(start, before.end());
    if (!name.empty() && !(name.starts_with("__") && name.ends_with("__"))) return name;
  }
  return {};
}

/// Reads the text as it stands, so it misses kernels that macros declare. It serves only hints.
void add_kernel_names(std::string_view text, std::vector<std::string_view>& names) {
  constexpr std::string_view marker = "__global__";
  for (std::size_t at = text.find(marker); at != text.npos; at = text.find(marker, at + 1)) {
    const std::string_view name = declared_name(text, at + marker.size());
    if (!name.empty() && std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
}

std::string unknown_entry_hint(const Job& job, const Reply& reply) {
  if (job.language != Language::cuda) return "";
  std::vector<std::string_view> names;
  add_kernel_names(job.source, names);
  for (const auto& header : job.headers) add_kernel_names(header.second, names);
  for (const HeaderText& header : reply.headers) add_kernel_names(header.text, names);
  for (const std::string_view expression : job.kernels) {
    std::string_view name = expression.substr(0, expression.find('<'));
    name = name.substr(name.rfind(':') + 1);
    if (is_identifier(name) && contains_word(reply.log, name) &&
        std::ranges::find(names, name) == names.end()) {
      return concat("no kernel is named ", in_quotes(name),
                    "; valid: ", names.empty() ? "none" : join(names));
    }
  }
  return "";
}

std::string unknown_dtype_hint(const Job& job, const Reply& reply,
                               const std::vector<std::string>& arguments) {
  for (const std::string& item : arguments) {
    if (is_identifier(item) && !dtype_like(item) && item != "true" && item != "false" &&
        contains_word(reply.log, item) && !contains_word(job.source, item)) {
      return concat(in_quotes(item),
                    " is neither in the source nor a dtype; valid: ", dtype_names());
    }
  }
  return "";
}

/// The compiler reports this against kjit's own code, which describes the kernel.
std::string mismatch_hint(const Reply& reply) {
  const std::string_view first_error =
      split(std::string_view(reply.log).substr(std::min(reply.log.find("error"), reply.log.size())),
            '\n')[0];
  return contains(first_error, "__describe")
             ? "the template doesn't take these arguments, or the name is overloaded"
             : "";
}

std::string host_code_hint(const Setup& setup, const Reply& reply) {
  if (!reply.failed_on_host_code) return "";
  const Compiler driver = setup.compiler == Compiler::nvrtc ? Compiler::nvcc : Compiler::hipcc;
  const bool has_driver = setup.compiler != Compiler::spirv && !find_driver(driver).empty();
  return concat("its device code needs host code or a host header, which ",
                has_driver
                    ? concat("only ", driver_name(driver), " takes; to use that, add the option ",
                             compiler_option, driver_name(driver))
                    : "can't be compiled at run time; put that part under `#ifndef KJIT_VERSION`");
}

/// One of NVIDIA's wheels of headers.
struct HeaderPackage {
  std::string_view name;
  std::string_view marker;    ///< A header that shows it to be installed.
  std::string_view prefixes;  ///< Of its headers, with spaces between.
};
constexpr auto header_packages = std::to_array<HeaderPackage>({
    {"nvidia-cuda-cccl", "cub/cub.cuh", "cub/ thrust/ cuda/ nv/"},
    {"nvidia-cuda-crt", "crt/mma.h", "crt/"},
    {"nvidia-cuda-runtime", "cuda_fp16.h",
     "cuda_ cuda.h cuComplex.h cooperative_groups mma.h vector_ math_constants.h"},
    {"nvidia-curand", "curand_kernel.h", "curand"},
});

std::string missing_header_hint(const Setup& setup, const Reply& reply) {
  const std::string_view header = formats::missing_header(reply.log);
  if (header.empty()) return "";
  const std::string missing = concat("the header ", in_quotes(header), " is missing");
  for (const HeaderPackage& package : header_packages) {
    const auto starts_header = [&](std::string_view prefix) { return header.starts_with(prefix); };
    if (std::ranges::none_of(split(package.prefixes, ' '), starts_header)) continue;
    if (setup.compiler == Compiler::nvcc) break;
    if (setup.compiler != Compiler::nvrtc) return missing + "; it builds only for NVIDIA targets";
    const auto has_marker = [&](const std::string& dir) {
      return os::exists(concat(dir, '/', package.marker));
    };
    if (std::ranges::any_of(setup.include_dirs, has_marker)) break;
    return concat(missing, "; it comes with the CUDA toolkit, or `pip install ", package.name, '`');
  }
  return missing + "; add its folder with -I";
}

}  // namespace

CompileError explain_rejection(const std::string& name, const Setup& setup, const Job& job,
                               const Reply& reply, const std::vector<std::string>& arguments) {
  std::string summary = "can't compile " + name;
  for (const std::string& hint :
       {reply.cause, unknown_entry_hint(job, reply), unknown_dtype_hint(job, reply, arguments),
        mismatch_hint(reply), host_code_hint(setup, reply), missing_header_hint(setup, reply)}) {
    if (hint.empty()) continue;
    summary += ": " + hint;
    break;
  }
  return {summary, located_log(job, reply)};
}

std::string portable_log(const Job& job, const Reply& reply) {
  return std::string(trim(replace_all(without_sources_dir(job, reply.log, ""), mount, "")));
}

}  // namespace kjit::frontends
