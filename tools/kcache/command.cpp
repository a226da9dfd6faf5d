#include "command.h"

#include <algorithm>
#include <array>

namespace kcache {

std::vector<Listing> list_commands() {
  std::vector<Listing> listings;
  const auto add = [&](const char* name, std::unique_ptr<Command> command, const char* help) {
    Arguments arguments;
    command->declare(arguments);
    if (command->has_json()) arguments.add("--json", &command->json, json_help);
    listings.push_back({name, help, std::move(command), std::move(arguments)});
  };
  add("run", make_run(), "Run a program as it is, and cache its compiles");
  add("env", make_env(), "Print the variables that do what run does, as shell exports or JSON");
  add("compile", make_compile(), "Compile a kernel, or find it in the cache");
  add("why", make_why(), "Say why a kernel would miss the cache");
  add("prewarm", make_prewarm(), "Compile every kernel of a manifest, a cache or a bundle");
  add("tune", make_tune(), "Find the fastest variant of each kernel of a manifest");
  add("ls", make_ls(), "List the entries");
  add("show", make_show(), "Show all that is known of an entry");
  add("stats", make_stats(), "Show the cache's size, hits and misses");
  add("top", make_top(), "Show which kernels take the most time and space");
  add("misses", make_misses(), "List the latest misses, and their causes");
  add("purge", make_purge(), "Remove entries");
  add("verify", make_verify(), "Check the cache or a bundle");
  add("export", make_export(), "Write entries to a bundle");
  add("import", make_import(), "Merge bundles into the cache");
  add("push", make_push(), "Upload entries to the remote cache");
  add("keygen", make_keygen(), "Make a key pair that signs entries and bundles");
  add("doctor", make_doctor(), "Check the compilers, drivers, devices and caches");
  add("completion", make_completion(), "Print a script that completes these commands in a shell");
  add("man", make_man(), "Print the man page, as roff");
  return listings;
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

kjit::RemoteCache open_remote() {
  if (auto remote = kjit::RemoteCache::open()) return std::move(*remote);
  throw kjit::Error("there is no remote cache; set KJIT_REMOTE to its URL");
}

}  // namespace kcache
