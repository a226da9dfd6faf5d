#include <llvm/Transforms/Utils/Cloning.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "frontends/spirv/ir.h"
#include "frontends/worker/attempts.h"
#include "frontends/worker/frontend.h"
#include "frontends/worker/precompiled_prelude.h"
#include "frontends/worker/unit.h"
#include "os/descriptor.h"

namespace kjit::frontends::spirv {
namespace {

std::vector<std::string> arguments_for(const Job& job, const FileView& files, bool with_lines) {
  // -O2 only makes clang annotate its output for an optimizer: none of its passes run.
  std::vector<std::string> arguments{"-O2",
                                     "-disable-llvm-passes",
                                     "-nostdsysteminc",
                                     "-nobuiltininc",
                                     "-fno-builtin",
                                     "-ferror-limit",
                                     "20",
                                     "-ffp-contract=on",
                                     "-fdebug-compilation-dir=."};
  const auto add = [&](const std::vector<std::string>& more) {
    arguments.insert(arguments.end(), more.begin(), more.end());
  };
  if (has_typed_pointers) add({"-no-opaque-pointers"});
  if (job.language == Language::cuda) {
    add({"-triple", "spirv64", "-x", "hip", "-fcuda-is-device", "-fcuda-allow-variadic-functions",
         "-fdeclspec", "-fgnuc-version=4.2.1", "-fno-threadsafe-statics", "-fno-rtti"});
  } else {
    // With C99's meaning of `inline`, a function that is not inlined would have no body.
    add({"-triple", "spir64-unknown-unknown", "-x", "cl", "-fgnu89-inline",
         "-fdeclare-opencl-builtins", "-D__OPENCL_VERSION__=120", "-include",
         FileView::embedded_path("clang/opencl-c-base.h")});
  }
  if (with_lines) add({"-debug-info-kind=line-tables-only", "-dwarf-version=4"});
  add(files.include_options());
  add(clang_options(job));
  return arguments;
}

/// The kernels that the job names, by way of the unit's kernel table, or else all of them.
std::vector<KernelInfo> cuda_kernels(const llvm::Module& module, const Job& job) {
  formats::Contents contents{.metadata = {.format = Format::spirv}};
  for (const llvm::Function& function : module) {
    if (function.isDeclaration() || function.getCallingConv() != llvm::CallingConv::SPIR_KERNEL) {
      continue;
    }
    KernelInfo& kernel =
        contents.metadata.kernels.emplace_back(formats::kernel_named(function.getName()));
    for (const llvm::Argument& argument : function.args()) {
      llvm::Type* type =
          argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
      kernel.parameters.push_back(
          {.kind = type->isPointerTy() ? Parameter::Kind::pointer : Parameter::Kind::unknown,
           .size = static_cast<std::uint32_t>(module.getDataLayout().getTypeAllocSize(type))});
    }
  }
  if (job.kernels.empty()) return contents.metadata.kernels;

  std::vector<KernelInfo> named(job.kernels.size());
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (const auto index = kernel_table_index(variable.getName())) {
      named.at(*index) = describe_kernel(contents, job.kernels.at(*index),
                                         variable.getInitializer()->stripPointerCasts()->getName(),
                                         variable.getName());
    }
  }
  return named;
}

Code emit(llvm::Module& module, std::vector<KernelInfo> kernels, Language language) {
  // Two names may be one kernel, which must be lowered once.
  BinaryMetadata distinct{.format = Format::spirv};
  const auto place_of = [&](const KernelInfo& kernel) {
    return static_cast<std::size_t>(
        std::ranges::find(distinct.kernels, kernel.lowered_name, &KernelInfo::lowered_name) -
        distinct.kernels.begin());
  };
  for (const KernelInfo& kernel : kernels) {
    if (place_of(kernel) == distinct.kernels.size()) distinct.kernels.push_back(kernel);
  }
  keep_only(module, distinct.kernels);
  if (language == Language::cuda) {
    lower_cuda(module, distinct);
  } else {
    lower_opencl(module);
  }

  for (KernelInfo& kernel : kernels) {
    const KernelInfo& lowered = distinct.kernels[place_of(kernel)];
    kernel = {kernel.name, lowered.lowered_name, lowered.parameters, lowered.resources};
    // PoCL names files after kernels.
    constexpr std::size_t longest_name = 100;
    if (kernel.lowered_name.size() <= longest_name) continue;
    llvm::Function* function = module.getFunction(kernel.lowered_name);
    kernel.lowered_name = "kjit_" + hash(kernel.lowered_name).str();
    if (function != nullptr) function->setName(kernel.lowered_name);
  }
  distinct.kernels = std::move(kernels);
  return {to_spirv(module), std::move(distinct)};
}

class SpirvFrontend final : public Frontend {
 public:
  explicit SpirvFrontend(const Setup& setup) : setup_(setup), prelude_(setup.scratch_dir) {
    if (::chdir(setup.scratch_dir.c_str()) != 0) throw os::SystemError("chdir");
  }

  Reply run(const Job& job) override {
    if (job.task == Task::describe) return {.architectures = {"spirv64"}};
    if (job.task == Task::to_spir) return {.code = to_spir(job.source)};
    Snapshot snapshot(setup_, job.roots);
    if (job.language == Language::opencl) return compile(job, snapshot);
    return compile_cuda(setup_, job, snapshot,
                        [&](const Job& pass) { return compile(pass, snapshot); });
  }

 private:
  Reply compile(const Job& job, Snapshot& snapshot) try {
    return prelude_.run(
        job, [&](const std::string& path) { return precompile(job, snapshot, path); },
        [&](const std::string& path) { return translate(job, snapshot, job.debug, path); });
  } catch (const Unsupported&) {
    if (job.debug || job.is_batch) throw;
    translate(job, snapshot, true, "");  // It fails again, and now knows the line.
    throw;
  }

  bool precompile(const Job& job, Snapshot& snapshot, const std::string& path) const {
    const FileView files(setup_, job, snapshot, {});
    std::vector<std::string> arguments = arguments_for(job, files, false);
    arguments.insert(arguments.end(), {"-fmodules-embed-all-files", "-o", path});
    return precompile_header(arguments, unit_prelude(job));
  }

  Reply translate(const Job& job, Snapshot& snapshot, bool with_lines,
                  const std::string& prelude) const {
    const bool is_cuda = job.language == Language::cuda;
    FileView files(setup_, job, snapshot,
                   is_cuda ? std::vector<std::string>{"standard", "spirv", "portable", "cluda"}
                           : std::vector<std::string>{"cluda"});
    llvm::LLVMContext context;
    prefer_typed_pointers(context);
    Reply reply;
    std::vector<std::string> arguments = arguments_for(job, files, with_lines);
    if (!prelude.empty())
      arguments.insert(arguments.end(), {"-include-pch", prelude, "-fno-validate-pch"});
    const auto module = run_clang(
        context, arguments,
        unit_head(job, files.source_path()) + unit_tail(job) + (is_cuda ? kernel_table(job) : ""),
        reply.log);
    if (!module) reply.verdict = Verdict::rejected;
    files.complete(reply);
    if (reply.verdict != Verdict::built || (job.is_batch && job.kernels.empty())) return reply;

    reply.metadata.kernels = is_cuda ? cuda_kernels(*module, job) : opencl_kernels(*module);
    if (!is_cuda) select_kernels(reply.metadata, job.kernels);
    if (job.is_batch) {
      // A device builds all of a module at once, so each kernel gets its own.
      for (const KernelInfo& kernel : reply.metadata.kernels) {
        reply.separate.push_back(emit(*llvm::CloneModule(*module), {kernel}, job.language));
      }
      return reply;
    }
    Code code = emit(*module, reply.metadata.kernels, job.language);
    reply.code = std::move(code.bytes);
    reply.metadata = std::move(code.metadata);
    return reply;
  }

  const Setup& setup_;
  PrecompiledPrelude prelude_;
};

}  // namespace
}  // namespace kjit::frontends::spirv

int main() {
  using namespace kjit::frontends;
  serve([](const Setup& setup) -> std::unique_ptr<Frontend> {
    return std::make_unique<spirv::SpirvFrontend>(setup);
  });
}
