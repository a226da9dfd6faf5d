#include <map>
#include <set>

#include "formats/elf.h"
#include "formats/inspect.h"

// The numbers are those of the SPIR-V specification, section 3.
namespace kjit::formats {
namespace {

enum Opcode : std::uint16_t {
  op_name = 5,
  op_entry_point = 15,
  op_type_int = 21,
  op_type_float = 22,
  op_type_vector = 23,
  op_type_array = 28,
  op_type_struct = 30,
  op_type_pointer = 32,
  op_constant = 43,
  op_function = 54,
  op_function_parameter = 55,
  op_function_end = 56,
  op_decorate = 71,
};
constexpr std::uint32_t kernel_model = 6;
constexpr std::uint32_t workgroup_storage = 4;
constexpr std::uint32_t function_storage = 7;
constexpr std::uint32_t packed_decoration = 10;

struct Instruction {
  std::string_view bytes;

  std::uint32_t operator[](std::size_t i) const { return read_at<std::uint32_t>(bytes, 4 * i); }
  std::size_t words() const { return bytes.size() / 4; }
  std::string_view text(std::size_t i) const {
    const std::string_view rest = slice(bytes, 4 * i, bytes.size() - 4 * i);
    return rest.substr(0, rest.find('\0'));
  }
};

class Reader {
 public:
  void read(Instruction in) {
    using enum Parameter::Kind;
    switch (in[0] & 0xffff) {
      case op_name: names_[in[1]] = in.text(2); break;
      case op_entry_point:
        if (in[1] == kernel_model) entries_[in[2]] = in.text(3);
        break;
      case op_decorate:
        if (in[2] == packed_decoration) packed_.insert(in[1]);
        break;
      case op_constant: constants_[in[2]] = in[3]; break;
      case op_type_int:
      case op_type_float: types_[in[1]] = {unknown, in[2] / 8, in[2] / 8}; break;
      case op_type_vector: {
        const std::uint32_t size = type(in[2]).size * (in[3] == 3 ? 4 : in[3]);
        types_[in[1]] = {unknown, size, size};
        break;
      }
      case op_type_array:
        types_[in[1]] = {unknown, type(in[2]).size * constants_[in[3]], type(in[2]).alignment};
        break;
      case op_type_struct: types_[in[1]] = lay_out(in); break;
      case op_type_pointer:
        types_[in[1]] = {in[2] == workgroup_storage ? local_memory : pointer, 8, 8};
        if (in[2] == function_storage) by_value_[in[1]] = in[3];
        break;
      case op_function: {
        const auto entry = entries_.extract(in[2]);  // Each makes one kernel at most.
        in_kernel_ = !entry.empty();
        if (in_kernel_) kernels.push_back(kernel_named(entry.mapped()));
        break;
      }
      case op_function_parameter:
        if (in_kernel_) kernels.back().parameters.push_back(parameter(in[1], names_[in[2]]));
        break;
      default: break;
    }
  }

  std::vector<KernelInfo> kernels;

 private:
  /// Images, samplers and types declared ahead are handles.
  Parameter type(std::uint32_t id) const {
    const auto found = types_.find(id);
    return found != types_.end() ? found->second : Parameter{Parameter::Kind::unknown, 8, 8};
  }

  Parameter lay_out(Instruction in) const {
    const auto round_up = [](std::uint32_t n, std::uint32_t to) { return (n + to - 1) / to * to; };
    Parameter whole{Parameter::Kind::structure};
    for (std::size_t i = 2; i < in.words(); ++i) {
      const Parameter member = type(in[i]);
      const std::uint32_t alignment = packed_.contains(in[1]) ? 1 : std::max(member.alignment, 1U);
      whole.size = round_up(whole.size, alignment) + member.size;
      whole.alignment = std::max(whole.alignment, alignment);
    }
    whole.size = round_up(whole.size, whole.alignment);
    return whole;
  }

  Parameter parameter(std::uint32_t type_id, std::string_view name) const {
    if (name == "__kjit_shared") return {Parameter::Kind::hidden_shared, 8, 8};
    if (name == "__kjit_status") return {Parameter::Kind::hidden_status, 8, 8};
    if (name == "__kjit_variables") {
      throw Malformed("its variables' values are not in the file; load it from a cache or bundle");
    }
    const auto pointee = by_value_.find(type_id);
    return type(pointee != by_value_.end() ? pointee->second : type_id);
  }

  std::map<std::uint32_t, std::string_view> names_;
  std::map<std::uint32_t, std::string_view> entries_;
  std::map<std::uint32_t, std::uint32_t> constants_;
  std::map<std::uint32_t, Parameter> types_;
  std::map<std::uint32_t, std::uint32_t> by_value_;
  std::set<std::uint32_t> packed_;
  bool in_kernel_ = false;
};

}  // namespace

Contents read_spirv(std::string_view bytes) {
  constexpr std::size_t header_size = 20;
  Reader reader;
  std::uint32_t last = 0;
  for (std::size_t at = header_size; at < bytes.size(); at += std::size_t{last >> 16} * 4) {
    last = read_at<std::uint32_t>(bytes, at);
    reader.read({slice(bytes, at, std::size_t{last >> 16} * 4)});
  }
  if ((last & 0xffff) != op_function_end) throw Malformed("the binary is cut short");
  return {.target = "spirv64",
          .interface = {.format = Format::spirv, .kernels = std::move(reader.kernels)}};
}

}  // namespace kjit::formats
