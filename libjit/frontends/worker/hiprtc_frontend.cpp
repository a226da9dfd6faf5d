#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "formats/elf.h"
#include "frontends/compilers/hiprtc.h"
#include "frontends/worker/frontend.h"
#include "frontends/worker/unit.h"
#include "os/descriptor.h"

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
  reply.metadata = contents.metadata;
  reply.has_calls = contents.has_calls;
  if (job.kernels.empty()) return;

  reply.metadata.kernels.assign(job.kernels.size(), {});
  const formats::Elf elf(reply.code);
  const auto symbols = elf.symbols(SHT_SYMTAB);
  for (const auto& symbol : symbols) {
    if (const auto index = kernel_table_index(symbol.name)) {
      reply.metadata.kernels.at(*index) = describe_kernel(
          contents, job.kernels.at(*index), pointee_of(elf, symbol, symbols), symbol.name);
    }
  }
}

class HiprtcFrontend final : public Frontend {
 public:
  explicit HiprtcFrontend(const Setup& setup) : setup_(setup), hiprtc_(setup) {
    // It looks for clang's own headers under the current folder, which must not be the user's.
    if (::chdir(setup.scratch_dir.c_str()) != 0) throw os::SystemError("chdir");
  }

  Reply run(const Job& job) override {
    if (job.task == Task::describe) return {.architectures = hiprtc_.architectures()};
    Snapshot snapshot(setup_, job.roots);
    return compile_cuda(job, [&](const Job& pass) { return compile(pass, snapshot); });
  }

 private:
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
    Compilation made =
        hiprtc_.compile({.name = "kjit-unit.hip",
                         .source = concat("#line 1 \"kjit-unit.hip\"\n", unit_head(job, files),
                                          unit_tail(job), kernel_table(job)),
                         .options = options_for(job, files)});
    made.log = without_temporary_dirs(made.log);
    Reply reply{.log = made.log, .code = made.take(name_of(Format::hsaco))};
    if (reply.code.empty()) {
      reply = rejection(std::move(made));
    } else {
      describe_code(job, reply);
    }
    files.complete(reply);
    return reply;
  }

  const Setup& setup_;
  HiprtcCompiler hiprtc_;
};

}  // namespace

std::unique_ptr<Frontend> make_hiprtc(const Setup& setup) {
  return std::make_unique<HiprtcFrontend>(setup);
}

}  // namespace kjit::frontends
