#include <kjit/error.h>
#include <kjit/template.h>

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "core/source_text.h"
#include "core/template_data.h"
#include "os/files.h"

namespace kjit {
namespace {

Language language_of(std::string_view name) {
  const std::string lowered = lower(name);
  if (lowered.ends_with(".cl")) return Language::opencl;
  return lowered.ends_with(".ptx") ? Language::ptx : Language::cuda;
}

std::string default_name(Language language) {
  if (language == Language::opencl) return "kernel.cl";
  return language == Language::ptx ? "kernel.ptx" : "kernel.cu";
}

void check_plain(std::string_view what, std::string_view text) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' '; })) {
    throw InvalidArgument(concat(what, ' ', in_quotes(text), " has a control character"));
  }
}

/// Reads the option at `index` as one of `flags`, whose value is joined to it or follows it.
std::optional<std::string> flag_value(const std::vector<std::string>& options, std::size_t& index,
                                      std::initializer_list<std::string_view> flags) {
  const std::string_view option = trim(options[index]);
  for (const std::string_view flag : flags) {
    if (!option.starts_with(flag)) continue;
    std::string_view value = option.substr(flag.size());
    if (value.starts_with('=')) value.remove_prefix(1);
    if (!value.empty()) return std::string(trim(value));
    if (++index == options.size()) throw InvalidArgument(concat("option ", flag, " needs a value"));
    return options[index];
  }
  return std::nullopt;
}

/// Takes paths out of the options, and gives one spelling to those that kjit reads itself.
void normalize_options(TemplateOptions& settings) {
  const std::vector<std::string> given = std::exchange(settings.options, {});
  for (std::size_t i = 0; i < given.size(); ++i) {
    check_plain("option", given[i]);
    if (auto dir = flag_value(given, i, {"-I", "--include-path", "-isystem", "-iquote"})) {
      settings.include_dirs.push_back(std::move(*dir));
    } else if (const auto file = flag_value(given, i, {"-include", "--pre-include"})) {
      check_plain("option", *file);
      settings.options.push_back("--pre-include=" + *file);
    } else if (flag_value(given, i, {"-arch", "--gpu-architecture", "--offload-arch", "-mcpu"})) {
      throw InvalidArgument(
          concat("option ", in_quotes(given[i]), " names an architecture; give it as the target"));
    } else if (!trim(given[i]).empty()) {
      settings.options.emplace_back(trim(given[i]));
    }
  }
  for (std::string& dir : settings.include_dirs) dir = os::absolute(dir);
}

std::shared_ptr<const TemplateData> make(std::string_view source, std::string_view entry,
                                         TemplateOptions options, std::string source_dir) {
  if (entry.size() > limits::entry_name_bytes) {
    throw InvalidArgument("the entry's name is past the limit of 64 KiB");
  }
  check_plain("entry", trim(entry));
  check_plain("file name", options.name);
  options.name = os::file_name(options.name);
  if (!options.language) options.language = language_of(options.name);
  if (options.name.empty()) options.name = default_name(*options.language);
  normalize_options(options);
  for (auto& [name, text] : options.headers) text = normalize_source(text, name);

  TemplateData data;
  data.source = normalize_source(source, options.name);
  data.entry = trim(entry);
  data.roots.source_dir = std::move(source_dir);
  data.roots.include_dirs = options.include_dirs;
  data.options = std::move(options);
  return Access::data(finalize(std::move(data)));
}

}  // namespace

std::string_view name_of(Language language) {
  switch (language) {
    case Language::opencl: return "opencl";
    case Language::ptx: return "ptx";
    case Language::cuda: break;
  }
  return "cuda";
}

Template::Template(std::string_view source, std::string_view entry, TemplateOptions options)
    : data_(make(source, entry, std::move(options), {})) {}

Template Template::from_file(const std::string& path, std::string_view entry,
                             TemplateOptions options) {
  const std::string source = os::read_user_file(path, limits::source_bytes);
  if (options.name.empty()) options.name = path;
  return Template(make(source, entry, std::move(options), os::parent_dir(os::absolute(path))));
}

const std::string& Template::source() const { return data_->source; }
const std::string& Template::entry() const { return data_->entry; }
const TemplateOptions& Template::options() const { return data_->options; }

std::string Template::Data::label() const { return names.empty() ? entry : join(names, "; "); }

std::string Request::str() const {
  const std::string label = data_of(source).label();
  return concat(label, label.empty() ? "" : " in ", source.options().name,
                specialization.text().empty() ? "" : " with ", specialization.text(), " for ",
                target.str());
}

}  // namespace kjit
