#include "formats/spirv.h"

#include <algorithm>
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
  op_function_call = 57,
  op_variable = 59,
  op_decorate = 71,
};
constexpr std::uint32_t kernel_model = 6;
constexpr std::uint32_t workgroup_storage = 4;
constexpr std::uint32_t function_storage = 7;
constexpr std::uint32_t packed_decoration = 10;
constexpr std::uint32_t alignment_decoration = 44;

std::uint32_t saturated(std::uint64_t number) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(number, UINT32_MAX));
}

std::uint64_t round_up(std::uint64_t n, std::uint32_t to) { return (n + to - 1) / to * to; }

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
  explicit Reader(std::string_view bytes) {
    constexpr std::size_t header_size = 20;
    std::uint32_t last = 0;
    for (std::size_t at = header_size; at < bytes.size(); at += std::size_t{last >> 16} * 4) {
      last = read_at<std::uint32_t>(bytes, at);
      read({slice(bytes, at, std::size_t{last >> 16} * 4)});
    }
    ends_with_function = (last & 0xffff) == op_function_end;
  }

  std::uint32_t private_bytes(std::size_t kernel) { return with_callees(kernel_ids_.at(kernel)); }

  bool ends_with_function = false;
  std::vector<KernelInfo> kernels;
  std::map<std::size_t, std::vector<std::string_view>> parameter_names;  ///< By kernel.

 private:
  struct Function {
    std::uint32_t private_bytes = 0;
    std::vector<std::uint32_t> callees;  ///< Those not yet counted in `private_bytes`.
  };

  void read(Instruction in) {
    using enum Parameter::Kind;
    switch (in[0] & 0xffff) {
      case op_name: names_[in[1]] = in.text(2); break;
      case op_entry_point:
        if (in[1] == kernel_model) entries_[in[2]] = in.text(3);
        break;
      case op_decorate:
        if (in[2] == packed_decoration) packed_.insert(in[1]);
        if (in[2] == alignment_decoration) alignments_[in[1]] = in[3];
        break;
      case op_constant:
        constants_[in[2]] = in.words() > 4 && in[4] != 0 ? UINT32_MAX : in[3];
        break;
      case op_type_int:
      case op_type_float: types_[in[1]] = {unknown, in[2] / 8, in[2] / 8}; break;
      case op_type_vector: {
        const std::uint32_t size = type(in[2]).size * (in[3] == 3 ? 4 : in[3]);
        types_[in[1]] = {unknown, size, size};
        break;
      }
      case op_type_array:
        types_[in[1]] = {structure, saturated(std::uint64_t{type(in[2]).size} * constants_[in[3]]),
                         type(in[2]).alignment};
        break;
      case op_type_struct: types_[in[1]] = lay_out(in); break;
      case op_type_pointer:
        types_[in[1]] = {in[2] == workgroup_storage ? local_memory : pointer, 8, 8};
        if (in[2] == function_storage) by_value_[in[1]] = in[3];
        break;
      case op_function: {
        const auto entry = entries_.extract(in[2]);  // Each makes one kernel at most.
        in_kernel_ = !entry.empty();
        function_ = in[2];
        if (!in_kernel_) break;
        kernels.push_back(kernel_named(entry.mapped()));
        kernel_ids_.push_back(function_);
        break;
      }
      case op_function_call: functions_[function_].callees.push_back(in[3]); break;
      case op_variable:
        // Numbers, vectors and pointers go to registers.
        if (const Parameter held = by_value(in[1]); held.kind == structure) {
          std::uint32_t& bytes = functions_[function_].private_bytes;
          bytes = saturated(bytes + round_up(held.size, std::max(alignments_[in[2]], 1U)));
        }
        break;
      case op_function_parameter:
        if (!in_kernel_) break;
        kernels.back().parameters.push_back(parameter(in[1], names_[in[2]]));
        parameter_names[kernels.size() - 1].push_back(names_[in[2]]);
        break;
      default: break;
    }
  }

  /// Each call is followed once, so recursion ends, and no chain of calls deepens the stack.
  std::uint32_t with_callees(std::uint32_t id) {
    struct Visit {
      Function* function;
      std::vector<std::uint32_t> callees;
    };
    std::vector<Visit> path;
    const auto enter = [&](std::uint32_t callee) {
      Function& function = functions_[callee];
      path.push_back({&function, std::exchange(function.callees, {})});
    };
    for (enter(id);;) {
      if (std::vector<std::uint32_t>& callees = path.back().callees; !callees.empty()) {
        const std::uint32_t callee = callees.back();
        callees.pop_back();
        enter(callee);
        continue;
      }
      const std::uint32_t bytes = path.back().function->private_bytes;
      path.pop_back();
      if (path.empty()) return bytes;
      std::uint32_t& total = path.back().function->private_bytes;
      total = saturated(std::uint64_t{total} + bytes);
    }
  }

  /// What a pointer to private memory points to, or any other type itself.
  Parameter by_value(std::uint32_t id) const {
    const auto pointee = by_value_.find(id);
    return type(pointee != by_value_.end() ? pointee->second : id);
  }

  /// Images, samplers and types declared ahead are handles.
  Parameter type(std::uint32_t id) const {
    const auto found = types_.find(id);
    return found != types_.end() ? found->second : Parameter{Parameter::Kind::unknown, 8, 8};
  }

  Parameter lay_out(Instruction in) const {
    Parameter whole{Parameter::Kind::structure};
    for (std::size_t i = 2; i < in.words(); ++i) {
      const Parameter member = type(in[i]);
      const std::uint32_t alignment = packed_.contains(in[1]) ? 1 : std::max(member.alignment, 1U);
      whole.size = saturated(round_up(whole.size, alignment) + member.size);
      whole.alignment = std::max(whole.alignment, alignment);
    }
    whole.size = saturated(round_up(whole.size, whole.alignment));
    return whole;
  }

  Parameter parameter(std::uint32_t type_id, std::string_view name) const {
    if (name == "__kjit_shared") return {Parameter::Kind::hidden_shared, 8, 8};
    if (name == "__kjit_status") return {Parameter::Kind::hidden_status, 8, 8};
    if (name == "__kjit_variables") return {Parameter::Kind::hidden_variables, 8, 8};
    return by_value(type_id);
  }

  std::map<std::uint32_t, std::string_view> names_;
  std::map<std::uint32_t, std::string_view> entries_;
  std::map<std::uint32_t, std::uint32_t> constants_;
  std::map<std::uint32_t, Parameter> types_;
  std::map<std::uint32_t, std::uint32_t> by_value_;
  std::map<std::uint32_t, std::uint32_t> alignments_;
  std::set<std::uint32_t> packed_;
  std::map<std::uint32_t, Function> functions_;
  std::vector<std::uint32_t> kernel_ids_;
  std::uint32_t function_ = 0;
  bool in_kernel_ = false;
};

}  // namespace

Contents read_spirv(std::string_view bytes) {
  Reader reader(bytes);
  if (!reader.ends_with_function) throw Malformed("the binary is cut short");
  for (const KernelInfo& kernel : reader.kernels) {
    if (std::ranges::count(kernel.parameters, Parameter::Kind::hidden_variables,
                           &Parameter::kind) != 0) {
      throw Malformed("its variables' values are not in the file; load it from a cache or bundle");
    }
  }
  return {.target = "spirv64",
          .metadata = {.format = Format::spirv, .kernels = std::move(reader.kernels)}};
}

std::vector<std::string> spirv_parameter_names(std::string_view bytes, std::string_view kernel) {
  Reader reader(bytes);
  const auto found = std::ranges::find(reader.kernels, kernel, &KernelInfo::lowered_name);
  const auto& names =
      reader.parameter_names[static_cast<std::size_t>(found - reader.kernels.begin())];
  return {names.begin(), names.end()};
}

std::map<std::string, std::uint32_t> private_bytes(std::string_view spirv) {
  Reader reader(spirv);
  std::map<std::string, std::uint32_t> bytes;
  for (std::size_t i = 0; i < reader.kernels.size(); ++i) {
    bytes[reader.kernels[i].lowered_name] = reader.private_bytes(i);
  }
  return bytes;
}

}  // namespace kjit::formats
