#include <map>

#include "base/text.h"
#include "c_api/boundary.h"

struct kjit_outputs {
  std::map<std::string, std::string> value;
};

using namespace kjit;
using namespace kjit::c_api;

namespace {

std::string_view bytes_at(const void* bytes, size_t size, const char* name) {
  return size == 0 ? "" : std::string_view(static_cast<const char*>(required(bytes, name)), size);
}

}  // namespace

kjit_status kjit_cached(kjit_engine* engine, const char* name_space, const void* key,
                        size_t key_size, kjit_status (*build)(void*, kjit_outputs*), void* data,
                        kjit_outputs** outputs) {
  kjit_status built = KJIT_OK;
  const auto call_build = [&] {
    kjit_outputs made;
    built = build(data, &made);
    if (built == KJIT_OK) return std::move(made.value);
    throw Error(concat("building for ", in_quotes(name_space), " failed with status ", built));
  };
  const kjit_status status = create(__func__, outputs, [&] {
    KJIT_REQUIRED(build);
    return KJIT_REQUIRED(engine)->value.cached(KJIT_REQUIRED(name_space),
                                               bytes_at(key, key_size, "key"), call_build);
  });
  return built != KJIT_OK ? built : status;
}

kjit_status kjit_outputs_add(kjit_outputs* outputs, const char* name, const void* bytes,
                             size_t size) {
  return guarded(__func__, [&] {
    KJIT_REQUIRED(outputs)->value.insert_or_assign(std::string(text_or_empty(name)),
                                                   std::string(bytes_at(bytes, size, "bytes")));
  });
}

kjit_status kjit_outputs_get(const kjit_outputs* outputs, const char* name, const void** bytes,
                             size_t* size) {
  return guarded(__func__, [&] {
    const auto found = KJIT_REQUIRED(outputs)->value.find(std::string(text_or_empty(name)));
    if (found == outputs->value.end()) {
      throw InvalidArgument("there is no output named " + in_quotes(text_or_empty(name)));
    }
    *KJIT_REQUIRED(bytes) = found->second.data();
    *KJIT_REQUIRED(size) = found->second.size();
  });
}

const char* kjit_outputs_name(const kjit_outputs* outputs, size_t index) {
  if (outputs == nullptr || index >= outputs->value.size()) return nullptr;
  return std::next(outputs->value.begin(), static_cast<std::ptrdiff_t>(index))->first.c_str();
}

void kjit_outputs_destroy(kjit_outputs* outputs) { delete outputs; }
