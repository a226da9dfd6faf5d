#include "vendor/hiprtc.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "formats/elf.h"
#include "frontends/worker/frontend.h"
#include "frontends/worker/unit.h"
#include "os/files.h"

namespace kjit::frontends {
namespace {

/// The function that a variable of the kernel table points to.
std::string_view pointee_of(const formats::Elf& elf, const formats::Elf::Symbol& variable,
                            const std::vector<formats::Elf::Symbol>& symbols) {
  const formats::Elf::Section* relocations = elf.section(".rela.dyn");
  if (relocations == nullptr) return {};
  for (const Elf64_Rela& relocation : formats::records_in<Elf64_Rela>(relocations->bytes)) {
    if (relocation.r_offset != variable.value) continue;
    if (const std::size_t index = ELF64_R_SYM(relocation.r_info); index != 0) {
      return elf.symbols(SHT_DYNSYM).at(index).name;
    }
    for (const auto& symbol : symbols) {
      if (symbol.type == STT_FUNC && std::cmp_equal(symbol.value, relocation.r_addend)) {
        return symbol.name;
      }
    }
  }
  return {};
}

void describe_code(const Job& job, Reply& reply) {
  const formats::Contents contents = formats::read_hsaco(reply.code);
  reply.interface = contents.interface;
  reply.has_calls = contents.has_calls;
  if (job.kernels.empty()) return;

  reply.interface.kernels.assign(job.kernels.size(), {});
  const formats::Elf elf(reply.code);
  const auto symbols = elf.symbols(SHT_SYMTAB);
  for (const auto& symbol : symbols) {
    if (const auto index = kernel_table_index(symbol.name)) {
      reply.interface.kernels.at(*index) = describe_kernel(
          contents, job.kernels.at(*index), pointee_of(elf, symbol, symbols), symbol.name);
    }
  }
}

std::string comgr_of(const Setup& setup) {
  for (const std::string& companion : setup.companions) {
    if (os::file_name(companion).starts_with("libamd_comgr")) return companion;
  }
  throw Error("libamd_comgr, which it compiles with, is not beside it");
}

class HiprtcFrontend final : public Frontend {
 public:
  explicit HiprtcFrontend(const Setup& setup)
      : setup_(setup),
        comgr_(os::SharedLibrary(comgr_of(setup))),
        api_(os::SharedLibrary(setup.library)) {
    for (const std::string& companion : setup.companions) os::SharedLibrary{companion};
    // It looks for clang's own headers under the current folder, which must not be the user's.
    if (::chdir(setup.scratch_dir.c_str()) != 0) throw os::SystemError("chdir");
  }

  Reply run(const Job& job) override {
    if (job.task == Task::describe) return describe();
    Snapshot snapshot(setup_, job.roots);
    return compile_cuda(job, [&](const Job& pass) { return compile(pass, snapshot); });
  }

 private:
  Reply describe() const {
    Reply reply;
    std::size_t count = 0;
    comgr_.isa_count(&count);
    for (std::size_t i = 0; i < count; ++i) {
      const char* name = "";
      comgr_.isa_name(i, &name);
      const std::string_view triple = name;
      const std::string_view processor = triple.substr(triple.find("--") + 2);
      if (!contains(processor, "-")) reply.architectures.emplace_back(processor);
    }
    return reply;
  }

  std::vector<std::string> options_for(const Job& job, const FileView& files) const {
    std::vector<std::string> options = files.include_options();
    options.push_back((setup_.version < 6000 ? "--gpu-architecture=" : "--offload-arch=") +
                      job.target);
    // The host's C++ library clashes with hipRTC's built-in header, and so would kjit's stand-ins.
    // Renaming frees some of that header's names; the prelude takes the macros back.
    options.insert(options.end(), {"-nostdinc", "-ffile-compilation-dir=."});
    for (const char* name : {"std", "atomicAdd", "threadIdx", "blockIdx", "blockDim", "gridDim",
                             "warpSize", "min", "max", "__popc", "__popcll", "__ffs", "__ffsll",
                             "__fns", "__umul24", "__hadd", "__rhadd", "__uhadd", "__urhadd"}) {
      options.push_back(concat("-D", name, "=__hip_", name));
    }
    options.emplace_back("-fno-discard-value-names");  // For the parameters' names in errors.
    // CUDA's conversions to integers saturate. Otherwise `(int)-INFINITY` would be undefined.
    options.emplace_back("-fno-strict-float-cast-overflow");
    if (job.debug) options.emplace_back("-gline-tables-only");
    std::ranges::move(clang_options(job), std::back_inserter(options));
    return options;
  }

  /// Each compile has its built-in header in a new folder, such as `comgr-c11325/`.
  std::string without_temporary_dirs(std::string_view log) const {
    const std::string start = setup_.scratch_dir + "/comgr-";
    std::string kept;
    for (std::size_t at = log.find(start); at != log.npos; at = log.find(start)) {
      kept += log.substr(0, at);
      log.remove_prefix(std::min(log.find('/', at + start.size()), log.size() - 1) + 1);
    }
    return kept.append(log);
  }

  Reply compile(const Job& job, Snapshot& snapshot) const {
    FileView files(setup_, job, snapshot, {"standard", "hip", "portable", "cluda"});
    const std::vector<std::string> options = options_for(job, files);
    const std::string unit = concat("#line 1 \"kjit-unit.hip\"\n", unit_head(job, files),
                                    unit_tail(job), kernel_table(job));
    void* program = nullptr;
    int status = api_.create(&program, unit.c_str(), "kjit-unit.hip", 0, nullptr, nullptr);
    if (status != 0) throw Error(api_.error_string(status));
    const auto destroy = [&](void* handle) { api_.destroy(&handle); };
    const std::unique_ptr<void, decltype(destroy)> owner(program, destroy);

    status = api_.compile(program, static_cast<int>(options.size()), c_strings(options).data());
    Reply reply{.log = without_temporary_dirs(fetch(program, api_.log_size, api_.log).c_str())};
    if (status == 0) reply.code = fetch(program, api_.code_size, api_.code);
    if (reply.code.empty()) {
      reply = rejection(reply.log.empty() ? api_.error_string(status) : reply.log);
    } else {
      describe_code(job, reply);
    }
    files.complete(reply);
    return reply;
  }

  const Setup& setup_;
  vendor::Comgr comgr_;
  vendor::Hiprtc api_;
};

}  // namespace

std::unique_ptr<Frontend> make_hiprtc(const Setup& setup) {
  return std::make_unique<HiprtcFrontend>(setup);
}

}  // namespace kjit::frontends
