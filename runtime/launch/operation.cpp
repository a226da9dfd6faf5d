#include "launch/operation.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/dtypes.h"
#include "core/errors.h"

namespace kjit::runtime {
namespace {

/// One slot's part in each of the generated lists.
struct Spelling {
  std::string parameter;  ///< Of the kernel.
  std::string operand;
  std::string value;  ///< A parameter of `apply`.
};

Spelling spell(const OperandSlot& slot, std::size_t k, std::string_view qualifier) {
  const std::string_view type = kernel_type(slot.dtype());
  const std::string pointer = text(slot.is_written() ? "" : "const ", type, "*");
  const std::string parameter = text(pointer, qualifier, " p", k);
  switch (slot.role) {
    case Role::in:
      return {parameter, text("In<", k, ", ", type, ">{p", k, "}"), text(type, " v", k)};
    case Role::out:
      return {parameter, text("Out<", k, ", ", type, ">{p", k, "}"), text(type, "& v", k)};
    case Role::position:
      return {text("int p", k), text("Place<", k, ", long long>{0}"), text("long long v", k)};
    default:
      return {parameter, text("Place<", k, ", ", pointer, ">{p", k, "}"), text(pointer, " v", k)};
  }
}

std::string includes(const Operation& operation, const Code& code) {
  std::set<std::string_view> headers{"\"operands.cuh\"", "\"functions.cuh\""};
  for (const DType dtype : code.dtypes) headers.insert(kernel_header(dtype));
  for (const DType dtype : operation.scalar_types) headers.insert(kernel_header(dtype));
  for (const OperandSlot& slot : operation.slots) headers.insert(kernel_header(slot.dtype()));
  if (operation.slots[0].role == Role::result) headers.insert("\"reducers.cuh\"");
  headers.erase("");
  std::string lines;
  for (const std::string_view header : headers) lines += text("#include ", header, "\n");
  return lines;
}

std::string header_for(const Operation& operation, const Code& code) {
  // Only a user's kernel may write one element through two pointers, or read what it wrote.
  const bool may_alias =
      std::ranges::count(operation.slots, Role::writable, &OperandSlot::role) != 0;
  Spelling lists;
  unsigned unclassed = 0;
  for (std::size_t k = 0; const OperandSlot& slot : operation.slots) {
    if (!slot.is_classed()) unclassed |= 1U << k;
    const Spelling one = spell(slot, k++, may_alias ? "" : " __restrict__");
    if (slot.role == Role::result) continue;
    const std::string_view comma = lists.parameter.empty() ? "" : ", ";
    lists.parameter += text(comma, one.parameter);
    lists.operand += text(comma, one.operand);
    lists.value += text(", ", one.value);
  }
  std::string scalars = operation.scalar_types.empty() ? "  long long none;\n" : "";
  for (std::size_t k = 0; const DType dtype : operation.scalar_types) {
    scalars += text("  alignas(8) ", kernel_type(dtype), " s", k++, ";\n");
  }

  const std::string parameters = text("(const Scalars& scalars", lists.value, ")");
  return text("#pragma once\n", includes(operation, code), "\n#define PARAMETERS ", lists.parameter,
              "\n#define OPERANDS ", lists.operand, "\n\n", code.before,
              "\nnamespace arrays {\nconstexpr int slots = ", operation.slots.size(),
              ";\nconstexpr int pack_width = ", pack_width(operation),
              ";\nconstexpr unsigned unclassed = ", unclassed, ";\nstruct Scalars {\n", scalars,
              "};\n\ntemplate <bool IsQuick = false>\n__device__ inline auto apply", parameters,
              " {\n", code.body, "}\n",
              code.quick_test.empty()
                  ? ""
                  : text("#define HAS_QUICK_TEST\n__device__ inline bool is_quick", parameters,
                         " {\n", code.quick_test, "}\n"),
              "}\n");
}

}  // namespace

int pack_width(const Operation& operation) {
  std::size_t widest = 2;
  for (const OperandSlot& slot : operation.slots) {
    if (slot.is_classed()) widest = std::max(widest, size_of(slot.dtype()));
  }
  return static_cast<int>(16 / widest);
}

Template template_for(const Operation& operation, Entry entry) {
  constexpr std::size_t most_remembered = 1024;
  // Each thread has its own, so that a warm operation takes no lock.
  thread_local std::unordered_map<std::string, Template> remembered;
  thread_local std::string key;
  key = entry.name;
  key += static_cast<char>(operation.slots.size());
  for (const OperandSlot& slot : operation.slots) {
    key += {static_cast<char>(slot.role), static_cast<char>(slot.dtype())};
  }
  key += static_cast<char>(operation.scalar_types.size());
  for (const DType dtype : operation.scalar_types) key += static_cast<char>(dtype);
  key += operation.identity;
  key += KernelName::current();
  if (const auto found = remembered.find(key); found != remembered.end()) return found->second;

  const Code code = operation.write();
  if (remembered.size() >= most_remembered) remembered.clear();
  return remembered.emplace(key, make_template(entry, code.label, header_for(operation, code)))
      .first->second;
}

}  // namespace kjit::runtime
