#include <algorithm>
#include <array>

#include "base/text.h"
#include "core/dtypes.h"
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

std::string host_code_hint(const Job& job, const Reply& reply) {
  constexpr std::array signs{"<<<",       "cudaMalloc", "cudaMemcpy", "cudaDeviceSynchronize",
                             "hipMalloc", "hipMemcpy",  "iostream",   "fstream",
                             "<vector>",  "<string>",   "main("};
  for (const char* sign : signs) {
    if (contains(job.source, sign) && contains(reply.log, sign)) {
      return concat(sign,
                    " is host code, which can't be compiled at run time; move it to another "
                    "file, or put it under `#ifndef KJIT_VERSION`");
    }
  }
  return "";
}

std::string missing_header_hint(const Job& job, const Reply& reply) {
  if (!contains(reply.log, "open source file") && !contains(reply.log, "file not found")) return "";
  for (const char* name :
       {"tuple", "optional", "variant", "memory", "numeric", "iterator", "atomic", "bit"}) {
    if (contains(job.source, concat('<', name, '>')) && contains_word(reply.log, name)) {
      return concat("kjit has no stand-in for <", name,
                    ">; NVIDIA targets have libcu++, as <cuda/std/...>");
    }
  }
  if (!job.target.starts_with("gfx") && job.target != "spirv64") {
    return "a header is missing; add its folder with -I. CUB, libcu++ and cuda_fp16.h come with "
           "the CUDA toolkit, or `pip install nvidia-cuda-cccl nvidia-cuda-runtime "
           "nvidia-cuda-crt`";
  }
  return "a header is missing; add its folder with -I. NVIDIA's own libraries, such as CUB, build "
         "only for NVIDIA targets";
}

}  // namespace

CompileError explain_rejection(const std::string& name, const Job& job, const Reply& reply,
                               const std::vector<std::string>& arguments) {
  std::string summary = "can't compile " + name;
  for (const std::string& hint :
       {reply.cause, unknown_entry_hint(job, reply), unknown_dtype_hint(job, reply, arguments),
        mismatch_hint(reply), host_code_hint(job, reply), missing_header_hint(job, reply)}) {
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
