#include "frontends/worker/unit.h"

#include <kjit/version.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "core/architecture.h"

namespace kjit::frontends {
namespace {

constexpr std::string_view pre_include = "--pre-include=";

std::string target_macros(const Job& job) {
  const auto cuda = CudaArchitecture::parse(job.target);
  const char* backend = cuda ? "CUDA" : job.target.starts_with("gfx") ? "HIP" : "OPENCL";
  std::string name(amd_processor(job.target));
  std::ranges::transform(name, name.begin(),
                         [](char c) { return c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c; });
  return concat("#define KJIT_VERSION ", KJIT_VERSION, "\n#define KJIT_BACKEND_", backend,
                " 1\n#define KJIT_TARGET \"", job.target, "\"\n#define KJIT_TARGET_", name, " 1\n");
}

std::string include_each(const std::vector<std::string>& headers) {
  return join(headers, "",
              [](const std::string& name) { return concat("#include <", name, ">\n"); });
}

/// An expression for one of `kernels`, with a cast where overloads share its name.
std::string expression_for(const KernelInfo& kernel, const std::vector<KernelInfo>& kernels) {
  if (std::ranges::count(kernels, kernel.name, &KernelInfo::name) == 1) return kernel.name;
  const std::string declaration = demangle(kernel.lowered_name);
  const std::size_t name_end = declaration.find(kernel.name + '(');
  if (name_end == std::string::npos) return kernel.name;
  return concat("static_cast<__kjit::__as_kernel<void",
                declaration.substr(name_end + kernel.name.size()), ">::__type>(", kernel.name, ')');
}

/// Whether a log complains of a name that nvcc declares unasked. Those can't be in the prelude,
/// because sources written for NVRTC declare them in their own way.
bool misses_implicit_name(std::string_view log) {
  for (const std::string_view line : split(log, '\n')) {
    const std::size_t quote = line.find_first_of("\"'", line.find("error: "));
    if (quote == line.npos || !(contains(line, "undefined") || contains(line, "undeclared") ||
                                contains(line, "unknown type"))) {
      continue;
    }
    const std::string_view name = split(line.substr(quote + 1), line[quote])[0];
    const auto starts = [&](std::string_view prefix) { return name.starts_with(prefix); };
    if (name.ends_with("_t") || name.ends_with("_MAX") || name.ends_with("_MIN") ||
        std::ranges::any_of(std::array{"uint", "ushort", "ulong", "M_", "FLT_", "DBL_", "INFINITY",
                                       "NAN", "HUGE_VAL", "offsetof"},
                            starts)) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::string unit_head(const Job& job, const FileView& files) {
  std::string unit = target_macros(job);
  if (job.language == Language::cuda) {
    if (job.name.ends_with(".hip")) unit += "#define __KJIT_HIP_SOURCE\n";
    unit += concat("#include \"", files.embedded_path("kjit/prelude.h"), "\"\n");
  }
  unit += files.begin_marker() + include_each(job.define_headers);
  for (const auto& [name, value] : job.defines) unit += concat("#define ", name, ' ', value, '\n');
  if (job.language == Language::cuda) {
    // The defines may have NDEBUG among them.
    unit += concat("#include \"", files.embedded_path("standard/assert.h"), "\"\n");
  }
  for (const std::string& option : job.options) {
    if (!option.starts_with(pre_include)) continue;
    const std::string name = option.substr(pre_include.size());
    const std::string beside_source =
        files.source_path().substr(0, files.source_path().rfind('/') + 1);
    unit += concat("#if __has_include(\"", beside_source, name, "\")\n#include \"", beside_source,
                   name, "\"\n#else\n#include <", name, ">\n#endif\n");
  }
  return concat(unit, "#include \"", files.source_path(), "\"\n");
}

std::string unit_tail(const Job& job, const FileView& files) {
  std::string unit;
  if (job.language == Language::cuda && !job.kernels.empty()) {
    // A define such as N or T must not rewrite a header that the user never asked for.
    for (const auto& [name, value] : job.defines) unit += concat("#undef ", name, '\n');
    unit += include_each(job.argument_headers);
    unit += concat("#include \"", files.embedded_path("kjit/signature.h"), "\"\n");
    // The kernels' names may use them. NVRTC has no `push_macro` to bring them back with.
    for (const auto& [name, value] : job.defines) {
      unit += concat("#define ", name, ' ', value, '\n');
    }
  }
  return unit + files.end_marker();
}

std::vector<std::string> compiler_options(const Job& job) {
  std::vector<std::string> options = job.options;
  std::erase_if(options, [](const std::string& option) { return option.starts_with(pre_include); });
  const auto sets_standard = [](const std::string& option) { return contains(option, "-std"); };
  if (std::ranges::none_of(options, sets_standard)) {
    options.emplace_back(job.language == Language::cuda ? "-std=c++17" : "-cl-std=CL1.2");
  }
  return options;
}

std::vector<std::string> clang_options(const Job& job) {
  std::vector<std::string> options;
  for (const std::string& option : compiler_options(job)) {
    const std::string_view word = std::string_view(option).substr(option.starts_with("--") ? 1 : 0);
    if (word == "-use_fast_math") {
      // NVRTC's trades accuracy only. `-ffast-math` would also assume away NaN and infinity.
      options.insert(options.end(), {"-fapprox-func", "-freciprocal-math"});
    } else if (word.starts_with("-fmad=")) {
      options.emplace_back(word == "-fmad=false" ? "-ffp-contract=off" : "-ffp-contract=fast");
    } else if (word.starts_with("-std=")) {
      options.emplace_back(word);
    } else if (word != "-default-device" && word != "-device-as-default-execution-space") {
      options.push_back(option);
    }
  }
  return options;
}

std::string signature_expression(const std::string& kernel) {
  return concat("&__kjit::__signature<decltype(__kjit::__describe(", kernel, "))>");
}

std::string kernel_table(const Job& job) {
  std::string table;
  for (std::size_t i = 0; i < job.kernels.size(); ++i) {
    table += concat("#line 1 \"the requested kernel\"\n__KJIT_TABLE_ENTRY(", i, ", ",
                    job.kernels[i], ")\n");
  }
  return table;
}

std::optional<std::size_t> kernel_table_index(std::string_view symbol) {
  constexpr std::string_view prefix = "_ZN6__kjit7__tableILi";
  if (!symbol.starts_with(prefix)) return std::nullopt;
  symbol.remove_prefix(prefix.size());
  return to_number<std::size_t>(symbol.substr(0, symbol.find('E')));
}

// headers/kjit/signature.h packs each parameter into an `unsigned long long`, mangled as Ly...E.
std::vector<Parameter> parameters_in(std::string_view signature_symbol) {
  std::vector<Parameter> parameters;
  for (const std::string_view piece : split(signature_symbol, 'L')) {
    if (!piece.starts_with('y')) continue;
    const auto code = to_number<std::uint64_t>(piece.substr(1, piece.find('E') - 1)).value_or(0);
    Parameter parameter{.kind = static_cast<Parameter::Kind>(code & 0xf),
                        .size = static_cast<std::uint32_t>(code >> 32),
                        .alignment = static_cast<std::uint32_t>(code >> 16 & 0xffff),
                        .is_const = (code & 0x10) != 0};
    if (const auto dtype = code >> 8 & 0xff; dtype != 0) {
      parameter.dtype = static_cast<DType>(dtype);
    }
    if (parameter.kind == Parameter::Kind::pointer) {
      parameter.pointee_alignment = std::exchange(parameter.alignment, parameter.size);
    }
    parameters.push_back(parameter);
  }
  return parameters;
}

KernelInfo describe_kernel(const formats::Contents& contents, const std::string& name,
                           std::string_view lowered_name, std::string_view signature_symbol) {
  const auto& kernels = contents.interface.kernels;
  const auto found = std::ranges::find(kernels, lowered_name, &KernelInfo::lowered_name);
  if (found == kernels.end() && contents.interface.format != Format::lto_ir) {
    throw InvalidArgument(concat(in_quotes(name), " is not a __global__ function with a body"));
  }
  return {.name = name,
          .lowered_name = std::string(lowered_name),
          .parameters = parameters_in(signature_symbol),
          .resources = found != kernels.end() ? found->resources : Resources{}};
}

Reply compile_cuda(Job job, const std::function<Reply(const Job&)>& compile) {
  Reply first = compile(job);
  if (first.verdict == Verdict::rejected && job.standard_headers &&
      misses_implicit_name(first.log)) {
    job.define_headers.emplace_back("cuda_runtime.h");
    first = compile(job);
  }
  const std::vector<KernelInfo>& kernels = first.interface.kernels;
  if (!job.kernels.empty() || first.verdict != Verdict::built || kernels.empty()) return first;

  Job named = job;
  for (const KernelInfo& kernel : kernels) named.kernels.push_back(expression_for(kernel, kernels));
  Reply second = compile(named);
  // Some kernels can't be named from the end of the file. Their sizes are still checked.
  if (second.verdict != Verdict::built) return first;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    second.interface.kernels[i].name = kernels[i].name;
  }
  return second;
}

}  // namespace kjit::frontends
