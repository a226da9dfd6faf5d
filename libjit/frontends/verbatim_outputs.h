// The names of a verbatim job's outputs. They are stored, so docs/format.md lists them too.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "base/text.h"

namespace kjit::frontends::outputs {

/// A library's outputs are named after its functions: `PTX` is what `nvrtcGetPTX` gives.
inline constexpr std::array<std::string_view, 7> of_nvrtc{"ProgramLog", "PTX",    "CUBIN", "LTOIR",
                                                          "OptiXIR",    "TileIR", "NVVM"};
inline constexpr std::array<std::string_view, 3> of_hiprtc{"ProgramLog", "Code", "Bitcode"};
inline constexpr std::array<std::string_view, 5> of_nvjitlink{"ErrorLog", "InfoLog", "LinkedCubin",
                                                              "LinkedPtx", "LinkedLTOIR"};

/// In place of an output that the library refuses to give: the status that it returns.
inline std::string refusal(std::string_view output) { return concat(output, " status"); }
inline std::string lowered_name(std::string_view expression) { return concat("name ", expression); }

inline constexpr std::string_view opencl_binary = "binary";
inline constexpr std::string_view opencl_log = "BuildLog";
/// An answer of `clGetKernelArgInfo`.
inline std::string argument_info(std::string_view kernel, unsigned index, unsigned query) {
  return concat("argument ", kernel, ' ', index, ' ', query);
}

inline constexpr std::string_view standard_output = "stdout";
inline constexpr std::string_view standard_error = "stderr";
/// A command's files, in the order of `Job::outputs`.
inline constexpr std::array<std::string_view, 2> files{"output", "dependency file"};

/// The outputs that hold code, with the nearest to machine code first.
inline constexpr std::array<std::string_view, 12> code{
    "CUBIN",       "LinkedCubin", "Code",    opencl_binary, files[0], "LTOIR",
    "LinkedLTOIR", "Bitcode",     "OptiXIR", "TileIR",      "PTX",    "LinkedPtx"};

/// Whether it is text for people or build tools, in which paths can be replaced.
inline bool is_text(std::string_view output) {
  return output.ends_with("Log") || output == standard_output || output == standard_error ||
         output == files[1];
}

}  // namespace kjit::frontends::outputs
