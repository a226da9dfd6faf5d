#include "command.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace kcache {

unsigned parse_positive(std::string_view text) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end() && number > 0) return number;
  throw kjit::InvalidArgument("'" + std::string(text) + "' is not a number from 1 up");
}

void RequestArguments::declare(Arguments& arguments) {
  arguments.option("FILE", file, "A .cu, .hip, .cl or .ptx file", true);
  arguments.option("-t,--target", target, "Such as sm_90, compute_90, gfx90a or spirv64", true);
  arguments.option("-e,--entry", entry,
                   "The kernel; without it, every kernel that is not a template");
  arguments.option("-a,--args", args, "Template arguments, such as float32,4");
  arguments.option("-D", defines, "A define, NAME=VALUE");
  arguments.option("-I", include_dirs, "An include folder");
  arguments.option("--option", options, "An option for the compiler, as --option=-lineinfo");
  arguments.option("--language", language, "cuda, opencl or ptx, if the extension doesn't say");
  arguments.flag("--debug", debug, "Add line information, and keep the source for debuggers");
  arguments.flag("--no-standard-headers", no_standard_headers,
                 "Leave out kjit's <cstdint> and its like");
}

kjit::Request RequestArguments::request() const {
  kjit::Target parsed_target = parsed("--target", target, kjit::Target::parse);
  kjit::Specialization specialization = parsed("--args", args, kjit::Specialization::parse);
  kjit::TemplateOptions settings{.include_dirs = include_dirs,
                                 .options = options,
                                 .standard_headers = !no_standard_headers,
                                 .debug = debug};
  if (!language.empty()) settings.language = parsed("--language", language, parse_language);
  kjit::Template source = kjit::Template::from_file(file, entry, std::move(settings));
  for (const std::string& define : defines) {
    parsed("-D", define, [&](const std::string& text) {
      const std::size_t equals = text.find('=');
      define_as_typed(specialization, text.substr(0, equals),
                      equals == text.npos ? "1" : text.substr(equals + 1),
                      source.options().language.value());
    });
  }
  return {std::move(source), std::move(specialization), std::move(parsed_target)};
}

void FilterArguments::declare(Arguments& arguments) {
  arguments.option("--key", key, "Only keys that start with this");
  arguments.option("-t,--target", target, "Only this target");
  arguments.option("-e,--entry", entry, "Only this kernel");
  arguments.option("--older-than", older_than, "Only those not used for this long, such as 30d");
}

kjit::EntryFilter FilterArguments::filter() const {
  kjit::EntryFilter filter{.key_prefix = key, .target = target, .entry = entry};
  if (!target.empty() && target != "opencl" && target != "any")
    filter.target = parsed("--target", target, kjit::Target::parse).str();
  if (!older_than.empty())
    filter.older_than = parsed("--older-than", older_than, kjit::parse_duration);
  return filter;
}

void define_as_typed(kjit::Specialization& specialization, const std::string& name,
                     const std::string& value, kjit::Language language) {
  constexpr std::array opencl_vectors{"int8", "int16", "uint8", "uint16", "float16"};
  const bool is_opencl_type = language == kjit::Language::opencl &&
                              std::ranges::find(opencl_vectors, value) != opencl_vectors.end();
  try {
    if (const kjit::DType dtype = kjit::parse_dtype(value);
        kjit::name_of(dtype) == value && !is_opencl_type) {
      specialization.define(name, dtype);
      return;
    }
  } catch (const kjit::InvalidArgument&) {
    // Not a dtype, then; a bad name is reported below.
  }
  specialization.define(name, value);
}

kjit::Language parse_language(const std::string& name) {
  for (const auto language : {kjit::Language::cuda, kjit::Language::opencl, kjit::Language::ptx}) {
    if (name == kjit::name_of(language)) return language;
  }
  if (name == "hip") return kjit::Language::cuda;
  throw kjit::InvalidArgument("unknown language '" + name + "'; valid: cuda, hip, opencl, ptx");
}

bool lacks_entry(const kjit::Binary& binary) {
  return binary.kernels().empty() && binary.format() != kjit::Format::lto_ir &&
         binary.recipe()->source.source().find("__global__") != std::string::npos;
}

kjit::Cache open_cache(const std::string& path) {
  return path.empty() ? kjit::Cache() : kjit::Cache::open(path);
}

kjit::RemoteCache open_remote() {
  if (auto remote = kjit::RemoteCache::open()) return std::move(*remote);
  throw kjit::Error("there is no remote cache; set KJIT_REMOTE to its URL");
}

}  // namespace kcache
