#include <kjit/binary.h>

#include "base/text.h"
#include "core/binary_data.h"

namespace kjit {

std::string_view name_of(Format format) {
  switch (format) {
    case Format::cubin: return "cubin";
    case Format::ptx: return "ptx";
    case Format::hsaco: return "hsaco";
    case Format::spirv: return "spirv";
    case Format::lto_ir: return "lto-ir";
    case Format::tuning: return "tuning";
    case Format::source: return "source";
    case Format::outputs: return "outputs";
    case Format::device_binary: break;
  }
  return "device-binary";
}

std::string_view name_of(Origin origin) {
  switch (origin) {
    case Origin::compiled: return "compiled";
    case Origin::disk: return "disk";
    case Origin::bundle: return "bundle";
    case Origin::remote: return "remote";
    case Origin::file: break;
  }
  return "file";
}

std::string Parameter::str() const {
  switch (kind) {
    case Kind::scalar: return std::string(name_of(dtype.value()));
    case Kind::pointer:
      return concat(is_const ? "const " : "", dtype ? name_of(*dtype) : "void", '*');
    case Kind::structure: return concat("struct of ", size, " bytes");
    case Kind::local_memory: return "local memory";
    case Kind::hidden_shared: return "hidden: dynamic shared memory";
    case Kind::hidden_variables: return "hidden: module variables";
    case Kind::hidden_status: return "hidden: assertion status";
    case Kind::unknown: break;
  }
  return concat(size, " bytes");
}

Key Binary::key() const { return data_->key; }
const Target& Binary::target() const { return data_->target; }
Format Binary::format() const { return data_->metadata.format; }
Origin Binary::origin() const { return data_->origin; }
std::string_view Binary::code() const { return *data_->code; }
const std::vector<KernelInfo>& Binary::kernels() const { return data_->metadata.kernels; }
const std::vector<VariableInfo>& Binary::variables() const { return data_->metadata.variables; }
const std::string& Binary::log() const { return data_->log; }
const std::string& Binary::compiler() const { return data_->compiler; }
const Request* Binary::recipe() const { return data_->recipe ? &*data_->recipe : nullptr; }

}  // namespace kjit
