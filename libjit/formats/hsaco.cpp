#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "formats/elf.h"
#include "formats/inspect.h"

// The metadata is described in LLVM's "User Guide for AMDGPU Backend", code object V4 and later.
namespace kjit::formats {
namespace {

using Json = nlohmann::json;

constexpr unsigned metadata_note = 32;

/// Stops a parse that nests so deeply that building its values would overflow the stack.
class DepthLimit final : public Json::json_sax_t {
 public:
  bool start_object(std::size_t) override { return ++depth_ < 16; }
  bool start_array(std::size_t) override { return ++depth_ < 16; }
  bool end_object() override { return depth_-- > 0; }
  bool end_array() override { return depth_-- > 0; }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool key(string_t&) override { return true; }
  bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
    throw Malformed(concat("the hsaco's metadata can't be read: ", error.what()));
  }

 private:
  int depth_ = 0;
};

KernelInfo read_kernel(const Json& description) {
  KernelInfo kernel = kernel_named(description.at(".name").get<std::string>());
  kernel.resources = {.registers = description.value(".vgpr_count", 0U),
                      .shared_bytes = description.value(".group_segment_fixed_size", 0U),
                      .stack_bytes = description.value(".private_segment_fixed_size", 0U),
                      .max_threads = description.value(".max_flat_workgroup_size", 0U)};
  for (const Json& argument : description.value(".args", Json::array())) {
    const auto kind = argument.at(".value_kind").get<std::string>();
    if (kind.starts_with("hidden_")) continue;
    kernel.parameters.push_back(
        {.kind = kind == "global_buffer" ? Parameter::Kind::pointer : Parameter::Kind::unknown,
         .size = argument.at(".size").get<std::uint32_t>(),
         .is_const = kind == "global_buffer" && argument.value(".is_const", false)});
  }
  return kernel;
}

/// Gives the metadata to `read`.
auto with_metadata(const Elf& elf, const auto& read) try {
  const auto note = elf.note("AMDGPU", metadata_note);
  if (!note) throw Malformed("the hsaco has no metadata; it must be code object V4 or later");
  if (DepthLimit limit; !Json::sax_parse(*note, &limit, Json::input_format_t::msgpack)) {
    throw Malformed("the hsaco's metadata nests too deeply");
  }
  return read(Json::from_msgpack(*note));
} catch (const Json::exception& error) {
  throw Malformed(concat("the hsaco's metadata can't be read: ", error.what()));
}

Contents read_contents(const Json& metadata) {
  const auto triple = metadata.at("amdhsa.target").get<std::string>();
  Contents contents{.target = triple.substr(std::min(triple.find("gfx"), triple.size())),
                    .metadata = {.format = Format::hsaco}};
  for (const Json& kernel : metadata.at("amdhsa.kernels")) {
    contents.metadata.kernels.push_back(read_kernel(kernel));
    contents.spills[contents.metadata.kernels.back().lowered_name] =
        kernel.value(".vgpr_spill_count", 0U) + kernel.value(".sgpr_spill_count", 0U);
  }
  return contents;
}

}  // namespace

std::vector<std::string> hsaco_parameter_names(std::string_view bytes, std::string_view kernel) {
  return with_metadata(Elf(bytes), [&](const Json& metadata) {
    std::vector<std::string> names;
    for (const Json& description : metadata.at("amdhsa.kernels")) {
      if (description.at(".name").get<std::string>() != kernel) continue;
      for (const Json& argument : description.value(".args", Json::array())) {
        names.push_back(argument.value(".name", ""));
      }
    }
    return names;
  });
}

Contents read_hsaco(std::string_view bytes) {
  const Elf elf(bytes);
  Contents contents = with_metadata(elf, read_contents);

  std::set<std::string_view> kernels;
  for (const KernelInfo& kernel : contents.metadata.kernels) kernels.insert(kernel.lowered_name);
  for (const Elf::Symbol& symbol : elf.symbols(SHT_SYMTAB)) {
    if (symbol.section == nullptr || symbol.name.ends_with(".kd")) continue;
    if (symbol.type == STT_OBJECT) add_variable(contents.metadata, symbol.name, symbol.size);
    if (symbol.type == STT_FUNC && !kernels.contains(symbol.name)) {
      contents.has_calls |= !is_library_function(symbol.name);
    }
  }
  return contents;
}

}  // namespace kjit::formats
