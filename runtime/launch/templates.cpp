#include "launch/templates.h"

#include <algorithm>
#include <map>

#include "core/errors.h"
#include "launch/kernel_files.h"

namespace kjit::runtime {
namespace {

constexpr std::string_view renaming = "#define ";

thread_local std::string current_name;

/// Each run of other characters becomes an underscore.
std::string as_identifier(std::string_view name) {
  std::string identifier = !name.empty() && name[0] >= '0' && name[0] <= '9' ? "_" : "";
  for (const char c : name) {
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9')) {
      identifier += c;
    } else if (!identifier.ends_with('_')) {
      identifier += '_';
    }
  }
  return identifier;
}

}  // namespace

std::string label_for(std::string_view operation, const std::vector<DType>& dtypes) {
  constexpr std::size_t most_shown = 4;
  std::string list;
  for (std::size_t i = 0; i < std::min(dtypes.size(), most_shown); ++i)
    list += text(i == 0 ? "" : ", ", dtypes[i]);
  return text(operation, "(", list, dtypes.size() > most_shown ? ", ...)" : ")");
}

Template make_template(Entry entry, const std::string& label, std::string operation) {
  const std::string name = text(as_identifier(label), entry.name);
  TemplateOptions options{.name = label, .language = Language::cuda};
  for (const auto& [file, content] : kernel_files()) {
    if (file.ends_with(".cuh")) options.headers.emplace(file, content);
  }
  if (!operation.empty()) {
    options.headers["operation.cuh"] = std::move(operation);
    // A product that is contracted into a sum rounds differently from two operations.
    options.options.emplace_back("--fmad=false");
  }
  const std::string_view code =
      std::ranges::find(kernel_files(), entry.file, &KernelFile::name)->content;
  return {text(renaming, entry.name, " ", name, "\n", code), name, std::move(options)};
}

const Template& template_for(Entry entry, std::string_view operation, DType dtype) {
  thread_local std::map<std::tuple<std::string_view, std::string_view, DType>, Template> remembered;
  const std::tuple key(entry.name, operation, dtype);
  if (const auto found = remembered.find(key); found != remembered.end()) return found->second;
  return remembered.emplace(key, make_template(entry, label_for(operation, {dtype}))).first->second;
}

std::optional<std::string> kernel_name_in(const Template& source) {
  const TemplateOptions& options = source.options();
  if (!options.headers.contains("walk.cuh") || !options.headers.contains("operands.cuh"))
    return std::nullopt;
  // Release 0.1 renamed none.
  const std::string& code = source.source();
  if (!code.starts_with(renaming)) return source.entry();
  return code.substr(renaming.size(), code.find(' ', renaming.size()) - renaming.size());
}

KernelName::KernelName(std::string_view name) : is_outermost_(current_name.empty()) {
  constexpr std::size_t longest = 64;
  if (is_outermost_ && !name.empty()) current_name = as_identifier(name.substr(0, longest));
}

KernelName::~KernelName() {
  if (is_outermost_) current_name.clear();
}

const std::string& KernelName::current() { return current_name; }

}  // namespace kjit::runtime
