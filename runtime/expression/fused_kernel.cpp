#include "expression/fused_kernel.h"

#include <algorithm>

#include "core/dtypes.h"
#include "core/errors.h"

namespace kjit::runtime {
namespace {

constexpr std::size_t max_steps = 256;

std::uint16_t small(std::size_t number) { return static_cast<std::uint16_t>(number); }

void add_two_bytes(std::string& identity, std::size_t number) {
  identity += {static_cast<char>(number), static_cast<char>(number >> 8)};
}

/// Whether it has a quick way for small arguments.
bool is_of_angle(const Node& node) {
  return (node.function == "sin" || node.function == "cos") && widened(node.dtype) == float32;
}

}  // namespace

FusedKernel::FusedKernel() {
  steps_.reserve(8);
  operation_.slots.reserve(4);
  operation_.identity.reserve(64);
}

std::size_t FusedKernel::add_slot(Role role, ViewRef view) {
  operation_.slots.push_back({role, std::move(view)});
  return operation_.slots.size() - 1;
}

std::size_t FusedKernel::add(const Node& node) {
  const auto known = std::ranges::find_if(steps_, [&](const Step& step) {
    return step.node == &node || (node.view && step.node->view == node.view);
  });
  if (known != steps_.end()) return static_cast<std::size_t>(known - steps_.begin());

  Step step{&node, {}};
  if (node.view) {
    step.from[0] = small(add_slot(node.view->storage ? Role::in : Role::position, node.view));
  } else if (node.is_number()) {
    step.from[0] = small(operation_.scalar_types.size());
    operation_.add_scalar(node.dtype, node.words);
  }
  std::size_t arity = 0;
  for (; arity < node.arguments.size() && node.arguments[arity]; ++arity) {
    step.from[arity] = small(add(*node.arguments[arity]));
  }

  std::string& identity = operation_.identity;
  identity += {node.view ? 'v' : static_cast<char>(arity), static_cast<char>(node.dtype)};
  for (std::size_t i = 0; i < std::max<std::size_t>(arity, 1); ++i) {
    add_two_bytes(identity, step.from[i]);
  }
  identity += node.function;
  identity += ';';
  steps_.push_back(step);
  return steps_.size() - 1;
}

void FusedKernel::store(std::size_t slot, const Node& node) {
  stores_.emplace_back(slot, add(node));
  operation_.identity += '=';
  add_two_bytes(operation_.identity, slot);
  add_two_bytes(operation_.identity, stores_.back().second);
}

bool FusedKernel::fits_a_kernel(std::size_t rank) const {
  // Each slot has a stride for every axis of its class, and the arguments are bounded.
  const std::size_t most_slots = rank <= 4 ? Operation::max_slots : 12;
  return operation_.slots.size() + 2 <= most_slots && steps_.size() <= max_steps &&
         operation_.scalar_words.size() <= Operation::max_scalars;
}

Operation& FusedKernel::finish(std::string_view name, std::string before, std::string after) {
  name_ = name;
  operation_.identity += name;
  before_ = std::move(before);
  after_ = std::move(after);
  operation_.identity += before_;
  operation_.identity += after_;
  operation_.write = [this] { return write(); };
  return operation_;
}

std::string FusedKernel::expression(const Step& step) const {
  const Node& node = *step.node;
  if (node.view) return text("v", step.from[0]);
  if (node.is_number()) return text("scalars.s", step.from[0]);
  const bool takes_narrow = node.function.empty() || node.function == "nextafter";
  std::string value;
  for (std::size_t i = 0; i < node.arguments.size() && node.arguments[i]; ++i) {
    const bool widens = !takes_narrow && is_narrow(node.arguments[i]->dtype);
    value += text(i == 0 ? "" : ", ", widens ? "widen(n" : "n", step.from[i], widens ? ")" : "");
  }
  if (!node.function.empty())
    value = text("functions::", node.function, is_of_angle(node) ? "<IsQuick>(" : "(", value, ")");
  return text("to<", kernel_type(node.dtype), ">(", value, ")");
}

std::string FusedKernel::label() const {
  std::vector<std::string_view> parts;
  for (const Step& step : steps_) {
    // Names with an underscore in front are only parts of a named operation.
    if (!step.node->function.empty() && !step.node->function.starts_with('_'))
      parts.push_back(step.node->function);
  }
  if (!name_.empty()) parts.push_back(name_);
  std::vector<DType> dtypes;
  for (const OperandSlot& slot : operation_.slots) {
    if (slot.role == Role::in || slot.role == Role::place) dtypes.push_back(slot.dtype());
  }
  const DType result = operation_.slots[0].dtype();
  if (parts.empty())
    parts.emplace_back(dtypes.empty() ? "full" : dtypes[0] == result ? "copy" : "astype");
  if (dtypes.empty() || parts[0] == "astype") dtypes.push_back(result);

  if (parts.size() > 1 && !KernelName::current().empty())
    return label_for(KernelName::current(), dtypes);
  constexpr std::size_t most_shown = 4;
  std::string name;
  for (std::size_t i = parts.size() - std::min(parts.size(), most_shown); i < parts.size(); ++i) {
    name += text(name.empty() ? "" : "+", parts[i]);
  }
  return label_for(name, dtypes);
}

Code FusedKernel::write() const {
  Code code{.before = before_, .label = label()};
  std::string small_angles;
  for (std::size_t n = 0; const Step& step : steps_) {
    code.dtypes.push_back(step.node->dtype);
    code.body += text("  const auto n", n++, " = ", expression(step), ";\n");
    if (is_of_angle(*step.node))
      small_angles += text(" & functions::is_small_angle(widen(n", step.from[0], "))");
    if (step.node->function.starts_with("random_"))
      code.before = "#include \"random.cuh\"\n" + before_;
  }
  if (!small_angles.empty()) {
    code.quick_test =
        text("  constexpr bool IsQuick = true;\n", code.body, "  return true", small_angles, ";\n");
  }
  for (const auto& [slot, node] : stores_) code.body += text("  v", slot, " = n", node, ";\n");
  code.body += after_;
  return code;
}

}  // namespace kjit::runtime
