#include <map>
#include <set>

#include "base/text.h"
#include "core/architecture.h"
#include "formats/elf.h"
#include "formats/inspect.h"

// NVIDIA doesn't document the attribute sections. The numbers here are checked by the tests,
// against what the compiler reports for two major versions.
namespace kjit::formats {
namespace {

enum AttributeId : std::uint8_t {
  max_threads = 0x05,
  is_arch_specific = 0x09,  // In .nv.compat.
  required_threads = 0x10,
  stack_size = 0x12,
  parameter = 0x17,
  register_count = 0x2f,
  large_parameter = 0x45,
  annotations = 0x55,
};

constexpr unsigned kernel_symbol_flag = 0x10;

struct Attribute {
  std::uint8_t id;
  std::string_view value;

  std::uint32_t word(std::size_t index) const { return read_at<std::uint32_t>(value, index * 4); }
};

std::vector<Attribute> attributes_of(const Elf::Section* section) {
  constexpr std::uint8_t has_length = 4;
  std::vector<Attribute> attributes;
  for (std::string_view rest = section != nullptr ? section->bytes : ""; !rest.empty();) {
    const bool is_long = read_at<std::uint8_t>(rest, 0) == has_length;
    const std::size_t length = is_long ? read_at<std::uint16_t>(rest, 2) : 0;
    const std::string_view value = is_long ? slice(rest, 4, length) : slice(rest, 2, 2);
    attributes.push_back({read_at<std::uint8_t>(rest, 1), value});
    rest.remove_prefix(4 + length);
  }
  return attributes;
}

CudaArchitecture architecture_of(const Elf& elf) {
  const unsigned flags = elf.header().e_flags;
  const bool is_old = elf.header().e_ident[EI_ABIVERSION] < 8;
  bool specific = (flags & (is_old ? 0x800 : 0x8)) != 0;
  for (const Attribute& attribute : attributes_of(elf.section(".nv.compat"))) {
    specific = specific || (attribute.id == is_arch_specific && attribute.value.starts_with('\1'));
  }
  return {static_cast<int>((is_old ? flags : flags >> 8) & 0xff), specific ? 'a' : '\0'};
}

KernelInfo read_kernel(const Elf& elf, std::string_view symbol, int architecture) {
  KernelInfo kernel = kernel_named(symbol);
  std::map<unsigned, std::uint32_t> sizes;
  for (const Attribute& attribute : attributes_of(elf.section(concat(".nv.info.", symbol)))) {
    if (attribute.id == parameter || attribute.id == large_parameter) {
      sizes[attribute.word(1) & 0xffff] =
          attribute.id == parameter ? attribute.word(2) >> 18 : attribute.word(2) & 0xffff;
    } else if (attribute.id == max_threads || attribute.id == required_threads) {
      kernel.resources.max_threads = attribute.word(0) * attribute.word(1) * attribute.word(2);
    }
  }
  for (const auto& [position, size] : sizes) kernel.parameters.push_back({.size = size});

  if (const Elf::Section* shared = elf.section(concat(".nv.shared.", symbol))) {
    // From sm_90 on, the section starts with memory that the system reserves.
    constexpr std::uint32_t reserved = 1024;
    const auto size = static_cast<std::uint32_t>(shared->header.sh_size);
    kernel.resources.shared_bytes = architecture >= 90 && size >= reserved ? size - reserved : size;
  }
  return kernel;
}

/// An annotation is a kind and an instruction's offset. Other kinds have other sizes.
std::uint32_t count_spills(const Elf& elf, std::string_view symbol) {
  constexpr std::uint32_t spill_or_refill = 1;
  std::uint32_t count = 0;
  for (const Attribute& attribute : attributes_of(elf.section(concat(".nv.info.", symbol)))) {
    if (attribute.id != annotations) continue;
    for (std::size_t i = 0;
         i < attribute.value.size() / 8 && attribute.word(2 * i) == spill_or_refill; ++i) {
      ++count;
    }
  }
  return count;
}

bool holds_variables(std::string_view section) {
  return section.starts_with(".nv.global") || section == ".nv.constant3";
}

}  // namespace

Contents read_cubin(std::string_view bytes) {
  const Elf elf(bytes);
  const CudaArchitecture architecture = architecture_of(elf);
  Contents contents{.target = architecture.str(), .metadata = {.format = Format::cubin}};

  std::map<std::uint32_t, Resources> by_symbol;
  for (const Attribute& attribute : attributes_of(elf.section(".nv.info"))) {
    if (attribute.id == register_count) by_symbol[attribute.word(0)].registers = attribute.word(1);
    if (attribute.id == stack_size) by_symbol[attribute.word(0)].stack_bytes = attribute.word(1);
  }

  std::set<std::string_view> kernels;
  std::uint32_t index = 0;
  for (const Elf::Symbol& symbol : elf.symbols(SHT_SYMTAB)) {
    const Resources used = by_symbol[index++];
    if (symbol.section == nullptr || symbol.type == STT_SECTION) continue;
    if (symbol.type == STT_FUNC && (symbol.other & kernel_symbol_flag) != 0) {
      if (!kernels.insert(symbol.name).second) continue;  // Only one can be asked for.
      KernelInfo& kernel = contents.metadata.kernels.emplace_back(
          read_kernel(elf, symbol.name, architecture.number));
      kernel.resources.registers = used.registers;
      kernel.resources.stack_bytes = used.stack_bytes;
      contents.spills[kernel.lowered_name] = count_spills(elf, symbol.name);
    } else if (symbol.type == STT_FUNC) {
      // A kernel's own copy of a function is named $kernel$function.
      contents.has_calls |= !is_library_function(symbol.name.substr(symbol.name.rfind('$') + 1));
    } else if (holds_variables(symbol.section->name)) {
      add_variable(contents.metadata, symbol.name, symbol.size);
    }
  }
  return contents;
}

}  // namespace kjit::formats
