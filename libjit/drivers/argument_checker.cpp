#include "drivers/argument_checker.h"

#include "base/text.h"
#include "core/dtypes.h"
#include "drivers/handles.h"
#include "formats/inspect.h"

namespace kjit {
namespace {

using enum Parameter::Kind;

bool takes_pointer(const Parameter& parameter, std::optional<DType> dtype, bool is_const,
                   std::uint64_t position) {
  if (parameter.kind != pointer) {
    return parameter.kind == unknown && parameter.size == sizeof(void*);
  }
  return (!parameter.dtype || !dtype || *parameter.dtype == *dtype) &&
         (parameter.is_const || !is_const) && (position & (parameter.pointee_alignment - 1)) == 0;
}

/// Half, bfloat16, float8 and complex numbers have no host type here, and come as structs.
bool takes_bytes(const Parameter& parameter) {
  if (parameter.kind != scalar) return parameter.kind == structure || parameter.kind == unknown;
  return !is_integer(*parameter.dtype) && parameter.dtype != float32 && parameter.dtype != float64;
}

}  // namespace

// Only a refusal needs names, so they are read from the code then, and not stored beside it.
std::string detail::argument_label(const Binary& binary, const KernelInfo& kernel,
                                   std::size_t index) {
  std::vector<std::string> names;
  if (binary.format() == Format::hsaco) {
    names = formats::hsaco_parameter_names(binary.code(), kernel.lowered_name);
  } else if (binary.format() == Format::spirv) {
    names = formats::spirv_parameter_names(binary.code(), kernel.lowered_name);
  }
  names.resize(index + 1);
  // What follows a dot is the compiler's own, as in `x.coerce`.
  const std::string name = names[index].substr(0, names[index].find('.'));
  return concat(name.empty() ? "" : "for " + in_quotes(name) + ", ", "argument ", index + 1);
}

ArgumentChecker::ArgumentChecker(Binary binary, const KernelInfo& kernel,
                                 const drivers::Context& context)
    : binary_(std::move(binary)), kernel_(kernel), context_(context) {
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.is_hidden()) break;
    Rule& rule = rules_.emplace_back(Rule{parameter});
    if (parameter.kind != scalar || !is_integer(parameter.dtype.value())) continue;
    const bool is_signed = is_signed_integer(*parameter.dtype);
    const unsigned bits = parameter.dtype == bool_ ? 1 : 8 * parameter.size - (is_signed ? 1 : 0);
    rule.highest = UINT64_MAX >> (64 - bits);
    rule.lowest = is_signed ? -static_cast<std::int64_t>(rule.highest) - 1 : 0;
  }
}

inline bool ArgumentChecker::accepts(const Rule& rule, const Argument& argument) const {
  const Parameter& parameter = rule.parameter;
  const bool same_size = parameter.size == argument.size_;
  switch (argument.kind_) {
    case Argument::Kind::buffer: {
      const auto& buffer = *static_cast<const Buffer*>(argument.data_);
      return &Access::data(buffer)->context() == &context_ &&
             takes_pointer(parameter, buffer.dtype(), buffer.is_read_only(),
                           drivers::position_of(buffer));
    }
    case Argument::Kind::address:
      return takes_pointer(parameter, argument.dtype_, argument.is_const_, argument.bits_);
    case Argument::Kind::signed_integer:
      if (const auto value = static_cast<std::int64_t>(argument.bits_); value < 0) {
        return value >= rule.lowest || (parameter.kind == unknown && same_size);
      }
      [[fallthrough]];
    case Argument::Kind::unsigned_integer:
      return (rule.lowest <= 0 && argument.bits_ <= rule.highest) ||
             (parameter.kind == unknown && same_size);
    case Argument::Kind::floating:
      return parameter.kind == scalar ? parameter.dtype == argument.dtype_
                                      : parameter.kind == unknown && same_size;
    case Argument::Kind::structure: return same_size && takes_bytes(parameter);
    case Argument::Kind::local_memory:
      return parameter.kind == local_memory && argument.bits_ <= context_.info().max_shared_bytes;
  }
  return false;
}

void ArgumentChecker::lay_out(const Argument* arguments, std::size_t given, void** values,
                              drivers::Location* buffers) const {
  if (given != rules_.size()) [[unlikely]] {
    throw InvalidArgument(
        concat("launch ", kernel_.name, ": it takes ", rules_.size(), " arguments (",
               join(rules_, ", ", [](const Rule& rule) { return rule.parameter.str(); }),
               "), and got ", given));
  }
  for (std::size_t i = 0; i < given; ++i) {
    const Argument& argument = arguments[i];
    if (!accepts(rules_[i], argument)) [[unlikely]]
      refuse(i, argument);
    // On a little-endian machine, a narrower integer starts where the wide one does.
    const void* value =
        argument.kind_ == Argument::Kind::structure ? argument.data_ : &argument.bits_;
    buffers[i] = {};
    if (argument.kind_ == Argument::Kind::buffer) {
      const auto& buffer = *static_cast<const Buffer*>(argument.data_);
      value = &Access::address(buffer);
      buffers[i] = drivers::location_of(buffer);
    }
    values[i] = const_cast<void*>(value);
  }
}

void ArgumentChecker::refuse(std::size_t index, const Argument& argument) const {
  const Parameter& parameter = rules_[index].parameter;
  const std::string where =
      concat("launch ", kernel_.name, ": ", detail::argument_label(binary_, kernel_, index));
  const auto misaligned = [&](std::uint64_t position) {
    return position % parameter.pointee_alignment == 0
               ? ""
               : concat(" that is not aligned to ", parameter.pointee_alignment, " bytes");
  };
  const std::string_view dtype = argument.dtype_ ? name_of(*argument.dtype_) : "void";
  const std::string_view range = rules_[index].lowest <= 0 ? ", which is out of its range" : "";
  std::string got;
  switch (argument.kind_) {
    case Argument::Kind::buffer: {
      const auto& buffer = *static_cast<const Buffer*>(argument.data_);
      drivers::check_same_device(where, *Access::data(buffer), context_);
      got = concat(buffer.is_read_only() ? "a read-only" : "a", " buffer of ",
                   name_of(buffer.dtype()), misaligned(drivers::position_of(buffer)));
      break;
    }
    case Argument::Kind::address:
      got =
          concat("a ", argument.is_const_ ? "const " : "", dtype, '*', misaligned(argument.bits_));
      break;
    case Argument::Kind::signed_integer:
      got = concat("the ", argument.size_, "-byte integer ",
                   static_cast<std::int64_t>(argument.bits_), range);
      break;
    case Argument::Kind::unsigned_integer:
      got = concat("the ", argument.size_, "-byte integer ", argument.bits_, range);
      break;
    case Argument::Kind::floating: got = concat("a ", dtype); break;
    case Argument::Kind::structure: got = concat("a struct of ", argument.size_, " bytes"); break;
    case Argument::Kind::local_memory:
      got = concat(argument.bits_, " bytes of local memory");
      break;
  }
  throw InvalidArgument(concat(where, " must be ", parameter.str(), ", and is ", got));
}

}  // namespace kjit
