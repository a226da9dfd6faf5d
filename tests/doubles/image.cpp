#include "image.h"

#include <nlohmann/json.hpp>
#include <sstream>

#include "formats/elf.h"

namespace doubles {
namespace {

using kjit::formats::Elf;
using kjit::formats::read_at;

void read_cubin(const Elf& elf, Image& image) {
  const unsigned flags = elf.header().e_flags;
  const unsigned number = (elf.header().e_ident[EI_ABIVERSION] >= 8 ? flags >> 8 : flags) & 0xff;
  image.architecture = "sm_" + std::to_string(number);
  for (const Elf::Section& section : elf.sections()) {
    if (!section.name.starts_with(".nv.info.")) continue;
    const std::string name(section.name.substr(9));
    Image::Kernel& kernel = image.kernels[name];
    for (std::size_t at = 0; at < section.bytes.size();) {
      const auto head = read_at<std::uint32_t>(section.bytes, at);
      if ((head & 0xffff) == 0x1704) {
        kernel.parameters[read_at<std::uint16_t>(section.bytes, at + 8)] = {
            read_at<std::uint16_t>(section.bytes, at + 10),
            read_at<std::uint32_t>(section.bytes, at + 12) >> 18};
      }
      at += 4 + ((head & 0xff) == 4 ? head >> 16 : 0);
    }
    if (const Elf::Section* shared = elf.section(".nv.shared." + name)) {
      kernel.shared_bytes =
          static_cast<unsigned>(std::max<std::uint64_t>(shared->header.sh_size, 1024)) - 1024;
    }
  }
}

void read_hsaco(const Elf& elf, Image& image) {
  const auto metadata = nlohmann::json::from_msgpack(elf.note("AMDGPU", 32).value());
  const std::string triple = metadata.at("amdhsa.target");
  image.architecture = triple.substr(triple.find("gfx"));
  for (const auto& description : metadata.at("amdhsa.kernels")) {
    Image::Kernel& kernel = image.kernels[description.at(".name")];
    kernel.shared_bytes = description.at(".group_segment_fixed_size");
    for (const auto& argument : description.value(".args", nlohmann::json::array())) {
      if (argument.at(".value_kind").get<std::string>().starts_with("hidden")) continue;
      kernel.parameters[static_cast<unsigned>(kernel.parameters.size())] = {argument.at(".offset"),
                                                                            argument.at(".size")};
    }
  }
}

/// Only as far as loading needs: its kernels can't be launched with arguments.
Image read_ptx(const char* text) {
  Image image{.is_ptx = true};
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word == ".target") words >> image.architecture;
    if (word == "release" && words >> word) {
      image.ptx_version = std::stoi(word) * 1000 + std::stoi(word.substr(3)) * 10;
    }
    if (word == ".entry" && words >> word) image.kernels[word.substr(0, word.find('('))];
  }
  return image;
}

}  // namespace

std::optional<Image> Image::read(const void* bytes) try {
  const auto* text = static_cast<const char*>(bytes);
  if (text[0] == '/') return read_ptx(text);
  const auto header = read_at<Elf64_Ehdr>({text, sizeof(Elf64_Ehdr)}, 0);
  const Elf elf({text, std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                                header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr))});
  Image image;
  header.e_machine == EM_CUDA ? read_cubin(elf, image) : read_hsaco(elf, image);
  // HIP's loader sees only the dynamic symbols.
  for (const Elf::Symbol& symbol :
       elf.symbols(header.e_machine == EM_CUDA ? SHT_SYMTAB : SHT_DYNSYM)) {
    if (symbol.type != STT_OBJECT || symbol.section == nullptr) continue;
    std::string& value = image.variables[std::string(symbol.name)];
    if (!symbol.section->bytes.empty()) {
      value =
          symbol.section->bytes.substr(symbol.value - symbol.section->header.sh_addr, symbol.size);
    }
    value.resize(symbol.size);
  }
  return image;
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace doubles
