#include "producers/verbatim/rebuild.h"

#include <unistd.h>

#include <algorithm>

#include "cache/replay.h"
#include "core/architecture.h"
#include "frontends/verbatim_outputs.h"
#include "os/environment.h"
#include "os/folders.h"
#include "os/process.h"
#include "producers/verbatim/arguments.h"
#include "producers/verbatim/command_line.h"
#include "producers/verbatim/recipe.h"
#include "vendor/opencl.h"

namespace kjit::verbatim {
namespace {

/// Those among a recipe's options, and those of its entry.
std::vector<Setting> settings_of(const cache::Entry& entry) {
  std::vector<Setting> settings;
  const auto add = [&](const std::string& text) {
    if (auto setting = Setting::parse(text)) settings.push_back(std::move(*setting));
  };
  std::ranges::for_each(entry.recipe.options, add);
  for (const Dependency& dependency : entry.dependencies) {
    if (dependency.root == Root::condition) add(dependency.path);
  }
  return settings;
}

std::vector<std::string> words_of(const Recipe& recipe) {
  std::vector<std::string> words = recipe.options;
  std::erase_if(words, [](const std::string& word) { return Setting::parse(word).has_value(); });
  return words;
}

std::size_t steps_up(std::string_view path) {
  return static_cast<std::size_t>(std::ranges::count(split(path, '/'), ".."));
}

std::string number_of(std::string_view architecture) {
  return std::string(architecture.substr(architecture.find_first_of("0123456789")));
}

/// A library's tool on this machine: one for each device, for OpenCL.
std::vector<ToolchainPtr> libraries_for(ToolKind tool, const std::string& target,
                                        producers::Compilers& compilers, Tools& tools) {
  std::vector<ToolchainPtr> found;
  if (tool == ToolKind::opencl) {
    for (cl_platform_id platform : vendor::opencl_platforms()) {
      for (cl_device_id device : vendor::opencl_devices(platform)) {
        found.push_back(tools.opencl_driver(vendor::device_build_name(device),
                                            vendor::driver_library(device), ""));
      }
    }
    if (found.empty()) throw ToolchainError("there is no OpenCL device here");
    return found;
  }
  if (target == any_target().str()) throw Uncacheable("names no architecture");
  const frontends::Setup setup = compilers.choose(Target::parse(target))->setup;
  const std::string path = tool == ToolKind::nvjitlink ? setup.linker : setup.library;
  if (path.empty()) throw ToolchainError("there is no nvJitLink beside NVRTC");
  return {tools.library(tool, os::real_path(path))};
}

/// The program that `kcache run` would intercept. The `nvcc` on PATH is often a script that starts
/// the toolkit's, and a dry run says where that is.
std::string installed_command(ToolKind tool) {
  const std::string name(name_of(tool));
  std::string program = os::find_program(name);
  if (program.empty()) throw ToolchainError(name + " is not on PATH");
  if (tool != ToolKind::nvcc) return program;
  constexpr std::string_view label = "#$ _HERE_=";
  const os::Finished dry_run =
      os::run_program({program, "--dryrun", "-E", "-x", "cu", "/dev/null"}, os::environment());
  for (const std::string_view line : split(dry_run.err, '\n')) {
    if (line.starts_with(label)) return concat(line.substr(label.size()), '/', name);
  }
  throw ToolchainError(concat(program, " does not run: ", trim(dry_run.err)));
}

/// Returns whether it was compiled.
bool require_success(const Outcome& outcome, const std::string& name) {
  if (!outcome.objection.empty()) throw Uncacheable(outcome.objection);
  if (outcome.answer.status == 0) return outcome.was_compiled;
  std::string log;
  for (const auto& [output, text] : outcome.answer.outputs) {
    if (frontends::outputs::is_text(output)) log += text.c_str();
  }
  throw CompileError("can't compile " + name, log);
}

}  // namespace

Rebuild::Rebuild(cache::Entry entry, std::function<Bytes(Digest)> read_blob,
                 const std::optional<Target>& target)
    : entry_(std::move(entry)), read_blob_(std::move(read_blob)) {
  const auto tool = tool_named(entry_.recipe.file);
  if (!tool || entry_.recipe.include_dirs > entry_.recipe.options.size() + 1) {
    throw Uncacheable("is from a later release of kjit");
  }
  tool_ = *tool;
  for (const auto& [label, value] : settings_of(entry_)) {
    const bool is_installation = is_command(tool_) && label == labels::folder(0);
    if ((contains(label, "folder") && !is_installation) || label.starts_with("file ")) {
      throw Uncacheable("has output that depends on its paths");
    }
    if (label == labels::option_file) throw Uncacheable("has an option file with quotes");
  }
  if (!read_blob_(entry_.recipe.source)) throw Uncacheable("has no stored source");
  if (target && target->str() != entry_.target) retarget(*target);
}

/// Only where the architecture's name is all that the program would ask for differently.
void Rebuild::retarget(const Target& target) {
  std::vector<std::string>& options = entry_.recipe.options;
  const std::vector<Argument> arguments = read_arguments(tool_, options);
  const std::vector<std::string> names = architectures_in(arguments);
  if (tool_ == ToolKind::ptxas || tool_ == ToolKind::nvjitlink || names.empty() ||
      stored_target(entry_.target).backend() != target.backend() ||
      entry_.target == any_target().str()) {
    throw Uncacheable("can't be built for that target");
  }
  const std::string old = number_of(entry_.target);
  const auto is_old = [&](const std::string& name) { return name.ends_with(old); };
  if (!std::ranges::all_of(names, is_old)) throw Uncacheable("names several architectures");

  const std::string digits = old.substr(0, old.find_first_not_of("0123456789"));
  const std::string source = text(entry_.recipe.source);
  for (const std::string& name : {"sm_" + digits, "compute_" + digits, "gfx" + digits}) {
    if (contains(source, name)) throw Uncacheable("names its architecture in its source");
  }
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (arguments[i].role == Argument::Role::architecture) {
      options[i] = replace_all(options[i], old, number_of(target.str()));
    } else if (contains(options[i], digits) && !Setting::parse(options[i])) {
      throw Uncacheable("has another option that may depend on its architecture");
    }
  }
  entry_.target = target.str();
}

std::string Rebuild::name() const {
  const std::string label = entry_.recipe.label();
  return concat(name_of(tool_), label.empty() ? "" : " ", label, " for ", entry_.target);
}

Digest Rebuild::fingerprint() const {
  Hasher all("rebuild");
  all.add("key", key_of(entry_.recipe, entry_.target));
  for (const auto& [root, path, content] : entry_.dependencies) {
    const bool is_tools = root == Root::absolute || (is_command(tool_) && root == include_root(0));
    if (content && !is_tools) all.add("path", path).add("content", *content);
  }
  return all.add("name", setting(labels::name)).finish();
}

std::string Rebuild::text(Digest digest) const {
  const Bytes bytes = read_blob_(digest);
  if (!bytes) throw Error("the text of one of its headers is not stored");
  return *bytes;
}

std::string Rebuild::setting(std::string_view label) const {
  const std::vector<Setting> settings = settings_of(entry_);
  const auto found = std::ranges::find(settings, label, &Setting::label);
  return found != settings.end() ? found->value : "";
}

/// The system's headers, and those of a command's installation, are this machine's own.
void Rebuild::write_files(const UserRoots& roots) const {
  std::map<std::string, std::string> written;  // Paths by identity, for `#pragma once`.
  for (const HeaderText& file :
       cache::frozen_files(entry_, [&](Digest digest) { return text(digest); })) {
    const auto folder = roots.folder(file.root);
    if (!folder || file.root == Root::absolute ||
        (is_command(tool_) && file.root == include_root(0))) {
      continue;
    }
    const std::string path = *folder + file.path;
    os::make_dirs(os::parent_dir(path));
    const auto [first, is_new] = written.try_emplace(file.identity(), path);
    if (is_new || ::link(first->second.c_str(), path.c_str()) != 0)
      os::overwrite_file(path, file.text);
  }
}

bool Rebuild::run(producers::Services& services, Tools& tools) const {
  const Recipe& recipe = entry_.recipe;
  const os::ScratchDir scratch;
  // Each root lies deep enough that no `..` in a stored path leads out of the scratch folder.
  std::size_t depth = 0;
  for (const Dependency& file : entry_.dependencies) depth = std::max(depth, steps_up(file.path));
  for (const std::string& option : recipe.options) depth = std::max(depth, steps_up(option));
  const auto new_root = [&](std::string_view name) {
    std::string path = concat(scratch.path(), '/', name);
    for (std::size_t i = 0; i < depth; ++i) path += "/_";
    os::make_dirs(path);
    return path;
  };
  UserRoots roots{new_root("current")};
  for (std::size_t i = 0; i < recipe.include_dirs; ++i)
    roots.include_dirs.push_back(new_root(concat(i)));
  const std::string program = is_command(tool_) ? installed_command(tool_) : "";
  if (is_command(tool_)) roots.include_dirs.at(0) = os::parent_dir(os::parent_dir(program));
  write_files(roots);

  const std::string pinned_name = os::file_name(setting(labels::name));
  const auto expand = [&](std::string text) {
    text =
        replace_all(text, placeholder(labels::name),
                    pinned_name.empty() ? "kjit-source" + os::file_name(setting(labels::extension))
                                        : pinned_name);
    for (std::size_t i = 0; i < roots.include_dirs.size(); ++i) {
      text = replace_all(text, placeholder(labels::folder(i)), roots.include_dirs[i]);
    }
    for (std::size_t i = 0; i < frontends::outputs::files.size(); ++i) {
      text = replace_all(text, placeholder(labels::file(i)), concat(scratch.path(), "/output", i));
    }
    return text;
  };
  frontends::Invocation call{
      expand(setting(labels::source)), text(recipe.source), {}, words_of(recipe), recipe.names};
  for (std::string& option : call.options) option = expand(option);

  if (is_command(tool_)) {
    const std::string source =
        call.name.starts_with('/') ? call.name : concat(roots.source_dir, '/', call.name);
    if (!is_inside(source, scratch.path()))
      throw Uncacheable("has output that depends on its paths");
    os::make_dirs(os::parent_dir(source));
    os::overwrite_file(source, call.source);
    std::vector<std::string> environment{"PATH=" + os::variable("PATH"),
                                         "LD_LIBRARY_PATH=" + os::variable("LD_LIBRARY_PATH")};
    for (const auto& [label, value] : settings_of(entry_)) {
      if (label == labels::variable) environment.push_back(value);
      if (label != labels::language || value.empty()) continue;
      for (const std::string_view variable : split(value, ' ')) environment.emplace_back(variable);
    }
    auto command = command_call({tool_, program, call.options, environment, roots.source_dir});
    if (!command) throw Uncacheable("has no stored source");
    const ToolchainPtr tool = tools.command(*command);
    return require_success(compile(services, tools, std::move(*command), tool), name());
  }

  for (const auto& [name, digest] : recipe.headers) {
    const std::string own_name =
        tool_ == ToolKind::nvjitlink ? concat(" kjit-input-", call.headers.size()) : "";
    call.headers.emplace_back(name + own_name, text(digest));
  }
  Call library = library_call(tool_, std::move(call), roots.source_dir);
  if (std::ranges::count(settings_of(entry_), labels::input_only, &Setting::label) > 0) {
    library.job.task = frontends::Task::add_input;
  }
  bool was_compiled = false;
  for (const ToolchainPtr& tool : libraries_for(tool_, entry_.target, services.compilers, tools)) {
    was_compiled |= require_success(compile(services, tools, library, tool), name());
  }
  return was_compiled;
}

}  // namespace kjit::verbatim
