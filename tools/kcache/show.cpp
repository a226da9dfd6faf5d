#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "command.h"
#include "insight/interface/insight.h"
#include "output.h"

namespace kcache {
namespace {

Json kernel_json(const kjit::KernelInfo& kernel, std::uint32_t spills) {
  Json parameters = Json::array();
  for (const kjit::Parameter& parameter : kernel.parameters) parameters.push_back(parameter.str());
  return {{"name", kernel.name},
          {"lowered_name", kernel.lowered_name},
          {"parameters", parameters},
          {"registers", kernel.resources.registers},
          {"spills", spills},
          {"shared_bytes", kernel.resources.shared_bytes},
          {"stack_bytes", kernel.resources.stack_bytes}};
}

Json entry_json(const kjit::Cache& cache, const kjit::EntrySummary& entry) {
  const kjit::EntryDetails details = cache.details(entry);
  const kjit::Binary& binary = details.binary;
  const kjit::insight::Contents contents = kjit::insight::contents_of(cache, entry);
  Json result{{"key", entry.key.str()},
              {"file", entry.file},
              {"entry", entry.entry},
              {"specialization", entry.specialization},
              {"options", contents.options},
              {"target", entry.target},
              {"compiler", binary.compiler()},
              {"format", name_of(binary.format())},
              {"bytes", entry.bytes},
              {"created", format_time(details.created)},
              {"last_used", format_time(entry.last_used)},
              {"compile_seconds", std::chrono::duration<double>(details.compile_time).count()},
              {"kernels", Json::array()},
              {"variables", Json::array()},
              {"dependencies", Json::array()},
              {"log", binary.log()}};
  for (const auto& [info, spills] : contents.kernels) {
    result["kernels"].push_back(kernel_json(info, spills));
  }
  for (const kjit::VariableInfo& variable : binary.variables()) {
    result["variables"].push_back({{"name", variable.name}, {"bytes", variable.size}});
  }
  for (const auto& [root, path, content] : details.dependencies) {
    result["dependencies"].push_back(
        {{"root", root}, {"path", path}, {"hash", content ? Json(content->str()) : Json()}});
  }
  return result;
}

std::string plain(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_array() ? joined(value.get<std::vector<std::string>>()) : value.dump();
}

void print_fields(const Json& object, const std::string& indent) {
  Table table(indent);
  for (const auto& [name, value] : object.items()) {
    if (name == "kernels") break;  // The rest have sections of their own.
    std::string label = name;
    std::ranges::replace(label, '_', ' ');
    if (!plain(value).empty()) table.add({label, plain(value)});
  }
}

void print_dependencies(const Json& dependencies) {
  std::cout << "\ndependencies\n";
  Table table("  ");
  std::size_t toolchains = 0;
  for (const Json& dependency : dependencies) {
    if (dependency["root"] == "toolchain") {
      ++toolchains;
      continue;
    }
    const Json& hash = dependency["hash"];
    table.add({plain(dependency["root"]), plain(dependency["path"]),
               hash.is_null() ? "absent" : plain(hash).substr(0, 12)});
  }
  if (toolchains > 0) {
    table.add({"toolchain", format_count(toolchains, "file", "files"), "listed by --json"});
  }
}

void print_text(const Json& entry) {
  print_fields(entry, "");
  for (const Json& kernel : entry["kernels"]) {
    std::cout << "\nkernel\n";
    print_fields(kernel, "  ");
  }
  for (const Json& variable : entry["variables"]) {
    std::cout << "\nvariable " << printable(plain(variable["name"])) << ", " << variable["bytes"]
              << " bytes\n";
  }
  if (!entry["dependencies"].empty()) print_dependencies(entry["dependencies"]);
  if (!plain(entry["log"]).empty()) {
    std::cout << "\nlog\n" << printable(plain(entry["log"]), true) << '\n';
  }
}

class Show final : public Command {
  void declare(Arguments& arguments) override {
    arguments.add("KEY", &key_, "A key, or enough of its start to tell it apart", true);
    cache_.declare(arguments);
    arguments.add("--source FILE", &source_, "Write the source to this file, or - for stdout");
    arguments.add("-o,--binary FILE", &binary_, "Write the binary to this file, or - for stdout");
    arguments.add("--assembly", &assembly_, "Print only its PTX, SASS, AMD assembly or SPIR-V");
  }

  int run() override {
    if (assembly_ && json) throw UsageError("--assembly can't go with --json");
    const kjit::Cache cache = cache_.open();
    const std::vector<kjit::EntrySummary> entries = find(cache);
    const kjit::insight::Contents contents = kjit::insight::contents_of(cache, entries[0]);
    if (!source_.empty()) {
      if (!contents.source) throw kjit::Error("this entry holds no source");
      write_output(source_, *contents.source);
    }
    if (!binary_.empty()) write_output(binary_, contents.code);
    if (assembly_) std::cout << printable(kjit::insight::disassemble(contents.code), true);
    if (assembly_ || source_ == "-" || binary_ == "-") return 0;

    Json result = entry_json(cache, entries[0]);
    if (json) {
      result["other_builds"] = Json::array();
      for (std::size_t i = 1; i < entries.size(); ++i) {
        result["other_builds"].push_back(entry_json(cache, entries[i]));
      }
      print(result);
      return 0;
    }
    print_text(result);
    if (entries.size() > 1) {
      std::cout << "\nThis key has "
                << format_count(entries.size() - 1, "other build", "other builds")
                << ", with other headers or compilers; --json shows them.\n";
    }
    return 0;
  }

  /// The entries of the one key that matches, the most recently used first.
  std::vector<kjit::EntrySummary> find(const kjit::Cache& cache) const {
    std::vector<kjit::EntrySummary> entries;
    cache.list({.key_prefix = key_}, [&](const kjit::EntrySummary& entry) {
      if (!entries.empty() && entry.key != entries[0].key) {
        throw kjit::Error("'" + key_ + "' starts several keys, such as " + entries[0].key.str() +
                          " and " + entry.key.str());
      }
      entries.push_back(entry);
    });
    if (entries.empty()) {
      throw kjit::Error("no key starts with '" + key_ + "'; `kcache ls` lists them");
    }
    std::ranges::sort(entries, std::greater{}, &kjit::EntrySummary::last_used);
    return entries;
  }

  CacheArgument cache_;
  std::string key_, source_, binary_;
  bool assembly_ = false;
};

}  // namespace

std::unique_ptr<Command> make_show() { return std::make_unique<Show>(); }

}  // namespace kcache
