#include "frontends/worker/unit.h"

#include <algorithm>

#include "base/text.h"
#include "core/architecture.h"

namespace kjit::frontends {
namespace {

std::string target_macros(const Job& job) {
  const auto cuda = CudaArchitecture::parse(job.target);
  const char* backend = cuda ? "CUDA" : job.target.starts_with("gfx") ? "HIP" : "OPENCL";
  std::string name(amd_processor(job.target));
  std::ranges::transform(name, name.begin(),
                         [](char c) { return c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c; });
  return concat("#define ", release_macro, ' ', job.release, "\n#define KJIT_BACKEND_", backend,
                " 1\n#define KJIT_TARGET \"", job.target, "\"\n#define KJIT_TARGET_", name, " 1\n");
}

std::string define_each(const NamedTexts& defines) {
  return join(defines, "", [](const auto& define) {
    return concat("#define ", define.first, ' ', define.second, '\n');
  });
}

std::string undefine_each(const NamedTexts& defines) {
  return join(defines, "",
              [](const auto& define) { return concat("#undef ", define.first, '\n'); });
}

std::string include_assert() {
  return concat("#include \"", FileView::embedded_path("standard/assert.h"), "\"\n");
}

std::string include_each(const std::vector<std::string>& headers) {
  return join(headers, "",
              [](const std::string& name) { return concat("#include <", name, ">\n"); });
}

}  // namespace

std::string unit_prelude(const Job& job) {
  std::string unit = target_macros(job);
  if (job.language == Language::cuda) {
    if (job.name.ends_with(".hip")) unit += "#define __KJIT_HIP_SOURCE\n";
    unit += concat("#include \"", FileView::embedded_path("kjit/prelude.h"), "\"\n");
  }
  return unit;
}

std::string unit_head(const Job& job, std::string_view source_path) {
  std::string unit =
      unit_prelude(job) + FileView::begin_marker() + include_each(job.define_headers);
  unit += define_each(job.defines);
  // The defines may have NDEBUG among them.
  if (job.language == Language::cuda) unit += include_assert();
  for (const std::string& option : job.options) {
    if (!option.starts_with(pre_include_option)) continue;
    const std::string name = option.substr(pre_include_option.size());
    const std::string beside_source = concat(mount, mounted_name(Root::source), '/');
    unit += concat("#if __has_include(\"", beside_source, name, "\")\n#include \"", beside_source,
                   name, "\"\n#else\n#include <", name, ">\n#endif\n");
  }
  return concat(unit, "#include \"", source_path, "\"\n");
}

std::string unit_includes(const Job& job, std::string_view includes) {
  // A header may make one of these names by pasting tokens. Expanding it, even into a string, then
  // calls a macro with too few arguments, which shows in the log.
  NamedTexts poisoned = job.defines;
  for (auto& [name, value] : poisoned) value = "__KJIT_POISON()";
  return concat(unit_prelude(job), FileView::begin_marker(), include_each(job.define_headers),
                "#define __KJIT_POISON(a, b)\n", define_each(poisoned), include_assert(), includes,
                undefine_each(poisoned));
}

std::string unit_after_includes(const Job& job, std::string_view source_path) {
  return concat(FileView::resume_marker(), define_each(job.defines), "#include \"", source_path,
                "\"\n");
}

std::string unit_tail(const Job& job) {
  std::string unit;
  if (job.language == Language::cuda && (!job.kernels.empty() || job.is_batch)) {
    // A define such as N or T must not rewrite a header that the user never asked for.
    unit += undefine_each(job.defines) + include_each(job.argument_headers);
    unit += concat("#include \"", FileView::embedded_path("kjit/signature.h"), "\"\n");
    // The kernels' names may use them. NVRTC has no `push_macro` to bring them back with.
    unit += define_each(job.defines);
  }
  return unit + FileView::end_marker();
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

std::optional<std::size_t> kernel_table_index(std::string_view symbol, std::string_view table) {
  const std::string prefix = concat("_ZN6__kjit", table.size(), table, "ILi");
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
  const auto& kernels = contents.metadata.kernels;
  const auto found = std::ranges::find(kernels, lowered_name, &KernelInfo::lowered_name);
  if (found == kernels.end() && contents.metadata.format != Format::lto_ir) {
    throw InvalidArgument(concat(in_quotes(name), " is not a __global__ function with a body"));
  }
  return {.name = name,
          .lowered_name = std::string(lowered_name),
          .parameters = parameters_in(signature_symbol),
          .resources = found != kernels.end() ? found->resources : Resources{}};
}

}  // namespace kjit::frontends
