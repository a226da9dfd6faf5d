#include "arguments.h"

#include <charconv>
#include <sstream>

#include "command.h"

namespace kcache {
namespace {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream{std::string(text)};
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

}  // namespace

std::vector<std::string> Argument::choices() const {
  return value.find('|') == value.npos ? std::vector<std::string>{} : split(value, '|');
}

void Arguments::add(std::string_view form, decltype(Argument::destination) destination,
                    const char* help, bool is_required) {
  if (!form.starts_with('-')) {
    positionals.push_back({{}, std::string(form), help, is_required, destination});
    return;
  }
  const std::vector<std::string> words = split(form, ' ');
  options.push_back(
      {split(words[0], ','), words.size() > 1 ? words[1] : "", help, is_required, destination});
}

unsigned parse_positive(std::string_view text) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end() && number > 0) return number;
  throw kjit::InvalidArgument("'" + std::string(text) + "' is not a number from 1 up");
}

void RequestArguments::declare(Arguments& arguments) {
  arguments.add("FILE", &file, "A .cu, .hip, .cl or .ptx file", true);
  arguments.add("-t,--target TARGET", &target, "Such as sm_90, compute_90, gfx90a or spirv64",
                true);
  arguments.add("-e,--entry NAME", &entry,
                "The kernel; without it, every kernel that is not a template");
  arguments.add("-a,--args ARGS", &args, "Template arguments, such as float32,4");
  arguments.add("-D DEFINE", &defines, "A define, NAME=VALUE");
  arguments.add("-I DIR", &include_dirs, "An include folder");
  arguments.add("--option OPTION", &options, "An option for the compiler, as --option=-lineinfo");
  arguments.add("--language cuda|hip|opencl|ptx", &language,
                "The language, if the extension doesn't say");
  arguments.add("--debug", &debug, "Add line information, and keep the source for debuggers");
  arguments.add("--no-standard-headers", &no_standard_headers,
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
  arguments.add("--key KEY", &key, "Only keys that start with this");
  arguments.add("-t,--target TARGET", &target, "Only this target");
  arguments.add("-e,--entry NAME", &entry, "Only this kernel");
  arguments.add("--older-than TIME", &older_than, "Only those not used for this long, such as 30d");
}

kjit::EntryFilter FilterArguments::filter() const {
  kjit::EntryFilter filter{.key_prefix = key, .target = target, .entry = entry};
  if (!target.empty() && target != "opencl" && target != "any") {
    filter.target = parsed("--target", target, kjit::Target::parse).str();
  }
  if (!older_than.empty()) {
    filter.older_than = parsed("--older-than", older_than, kjit::parse_duration);
  }
  return filter;
}

void CacheArgument::declare(Arguments& arguments) {
  arguments.add("BUNDLE", &path, "A bundle or a cache folder, instead of the local cache");
}

}  // namespace kcache
