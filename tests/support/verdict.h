#pragma once

#include <kjit/kjit.h>

#include <functional>
#include <string>

#include "base/text.h"

// What a request came to, as text that is equal wherever the meaning is.
namespace test {

/// The kernels, the variables and the warnings, or else the error. Code may differ in its bytes.
inline std::string verdict_of(const std::function<kjit::Binary()>& request) try {
  const kjit::Binary binary = request();
  std::string text;
  for (const kjit::KernelInfo& kernel : binary.kernels()) {
    text += kjit::concat(kernel.name, ' ', kernel.lowered_name, '(',
                         kjit::join(kernel.parameters, ", ", std::mem_fn(&kjit::Parameter::str)),
                         ")\n");
  }
  for (const kjit::VariableInfo& variable : binary.variables()) text += variable.name + '\n';
  return text + binary.log();
} catch (const kjit::CompileError& error) {
  return error.what();
}

}  // namespace test
