#include "frontends/worker/kernel_table.h"

#include "base/text.h"
#include "formats/elf.h"
#include "frontends/worker/unit.h"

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

/// The kernel that a mangled name has as a template argument.
std::string_view kernel_within(std::string_view symbol, const std::vector<KernelInfo>& kernels) {
  const std::string text = demangle(std::string(symbol));
  for (const KernelInfo& kernel : kernels) {
    const bool is_of_c = contains(text, concat(", &(", kernel.lowered_name, '('));
    if (is_of_c || text.ends_with(concat("&(", demangle(kernel.lowered_name), ")>")))
      return kernel.lowered_name;
  }
  // A function in a namespace is written without its parameters.
  for (const KernelInfo& kernel : kernels) {
    const std::string declaration = demangle(kernel.lowered_name);
    const std::size_t parameters =
        declaration.rfind(kernel.name.substr(kernel.name.rfind(':') + 1) + '(');
    const std::size_t open = std::min(declaration.find('(', parameters), declaration.size());
    if (text.ends_with(concat('&', declaration.substr(0, open), '>')) &&
        contains(text, declaration.substr(open))) {
      return kernel.lowered_name;
    }
  }
  return {};
}

/// Of PTX, every word.
std::vector<std::string_view> symbols_in(const std::string& code, bool is_ptx) {
  if (is_ptx) return split(code, ' ');
  std::vector<std::string_view> names;
  for (const auto& symbol : formats::Elf(code).symbols(SHT_SYMTAB)) names.push_back(symbol.name);
  return names;
}

}  // namespace

void describe_hsaco(const Job& job, Reply& reply) {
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

void describe_nvcc_output(const Job& job, Reply& reply) {
  const bool is_ptx = !job.target.starts_with("sm_");
  const formats::Contents contents =
      is_ptx ? formats::read_ptx(reply.code) : formats::read_cubin(reply.code);
  reply.metadata = contents.metadata;
  reply.has_calls = contents.has_calls;
  if (job.kernels.empty()) return;

  std::vector<std::string_view> signatures(job.kernels.size());
  std::vector<std::string_view> lowered_names(job.kernels.size());
  for (std::string_view symbol : symbols_in(reply.code, is_ptx)) {
    symbol = symbol.substr(0, symbol.find(';'));
    if (const auto index = kernel_table_index(symbol)) signatures.at(*index) = symbol;
    if (const auto index = kernel_table_index(symbol, "__names")) {
      lowered_names.at(*index) = kernel_within(symbol, contents.metadata.kernels);
    }
  }
  reply.metadata.kernels.clear();
  for (std::size_t i = 0; i < job.kernels.size(); ++i) {
    reply.metadata.kernels.push_back(
        describe_kernel(contents, job.kernels[i], lowered_names[i], signatures[i]));
  }
}

}  // namespace kjit::frontends
