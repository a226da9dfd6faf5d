#include <kjit/cache.h>

#include <algorithm>

#include "base/text.h"
#include "c_api/boundary.h"

using namespace kjit;
using namespace kjit::c_api;

namespace {

Config config_of(const kjit_engine_options& given) {
  Config config = Config::from_environment();
  if (given.cache_dir != nullptr) config.cache_dir = given.cache_dir;
  if (given.max_cache_size != 0) config.max_cache_size = given.max_cache_size;
  if (given.bundles != nullptr) config.bundles = texts_of(given.bundles);
  if (given.compile_policy != 0) {
    config.compile = enumerator(given.compile_policy, CompilePolicy::forbid, "compile policy");
  }
  if (given.log_level != 0) {
    config.log_level = enumerator(given.log_level, LogLevel::off, "log level");
  }
  if (given.log != nullptr) {
    config.log = [given](LogLevel level, std::string_view message) {
      given.log(given.log_data, static_cast<std::int32_t>(level) + 1, std::string(message).c_str());
    };
  }
  return config;
}

/// `make` takes the entry and the options.
kjit_status create_template(const char* function, const kjit_template_options* options,
                            kjit_template** source, const auto& make) {
  return create(function, source, [&] {
    const kjit_template_options given = read_struct(options);
    TemplateOptions settings{.name = std::string(text_or_empty(given.name)),
                             .include_dirs = texts_of(given.include_dirs),
                             .options = texts_of(given.options)};
    for (const kjit_file* file = given.headers; file != nullptr && file->path != nullptr; ++file) {
      settings.headers[file->path].assign(required(file->bytes, "a header's text"), file->size);
    }
    return make(text_or_empty(given.entry), std::move(settings));
  });
}

Request request_of(const kjit_template* source, const char* specialization, const char* target) {
  return {KJIT_REQUIRED(source)->value, Specialization::parse(text_or_empty(specialization)),
          Target::parse(KJIT_REQUIRED(target))};
}

Cache cache_of(kjit_engine* engine) { return Cache(KJIT_REQUIRED(engine)->value.config()); }

}  // namespace

kjit_status kjit_engine_create(const kjit_engine_options* options, kjit_engine** engine) {
  return create(__func__, engine, [&] { return Engine(config_of(read_struct(options))); });
}

void kjit_engine_destroy(kjit_engine* engine) { delete engine; }

kjit_status kjit_engine_refresh(kjit_engine* engine) {
  return guarded(__func__, [&] { KJIT_REQUIRED(engine)->value.refresh(); });
}

kjit_status kjit_engine_counter(kjit_engine* engine, const char* name, uint64_t* value) {
  return guarded(__func__, [&] {
    const auto counters = KJIT_REQUIRED(engine)->value.stats().items();
    const auto name_of = [](const auto& counter) { return counter.first; };
    const auto found = std::ranges::find(counters, std::string_view(KJIT_REQUIRED(name)), name_of);
    if (found == counters.end()) {
      throw InvalidArgument(
          concat("unknown counter ", in_quotes(name), "; valid: ", join(counters, ", ", name_of)));
    }
    *KJIT_REQUIRED(value) = found->second;
  });
}

kjit_status kjit_cache_contains(kjit_engine* engine, const kjit_template* source,
                                const char* specialization, const char* target, int32_t* contains) {
  return guarded(__func__, [&] {
    *KJIT_REQUIRED(contains) =
        KJIT_REQUIRED(engine)->value.contains(request_of(source, specialization, target)) ? 1 : 0;
  });
}

kjit_status kjit_cache_export(kjit_engine* engine, const char* bundle) {
  return guarded(__func__, [&] { cache_of(engine).export_bundle(KJIT_REQUIRED(bundle)); });
}

kjit_status kjit_cache_import(kjit_engine* engine, const char* bundle) {
  return guarded(__func__, [&] { cache_of(engine).import_bundles({KJIT_REQUIRED(bundle)}); });
}

kjit_status kjit_cache_shrink(kjit_engine* engine, uint64_t max_bytes) {
  return guarded(__func__, [&] { cache_of(engine).shrink(max_bytes); });
}

kjit_status kjit_template_from_source(const char* text, const kjit_template_options* options,
                                      kjit_template** source) {
  return create_template(__func__, options, source, [&](auto entry, auto settings) {
    return Template(KJIT_REQUIRED(text), entry, std::move(settings));
  });
}

kjit_status kjit_template_from_file(const char* path, const kjit_template_options* options,
                                    kjit_template** source) {
  return create_template(__func__, options, source, [&](auto entry, auto settings) {
    return Template::from_file(KJIT_REQUIRED(path), entry, std::move(settings));
  });
}

kjit_status kjit_template_from_embedded(const kjit_file* files, const char* path,
                                        const kjit_template_options* options,
                                        kjit_template** source) {
  return create_template(__func__, options, source, [&](auto entry, auto settings) {
    return embedded_template(KJIT_REQUIRED(files), KJIT_REQUIRED(path), entry, std::move(settings));
  });
}

kjit_status kjit_template_from_generator(kjit_engine* engine, const char* name, const char* version,
                                         const char* (*generate)(void*), void* data,
                                         const kjit_template_options* options,
                                         kjit_template** source) {
  const auto text = [&]() -> std::string {
    if (const char* made = generate(data)) return made;
    throw Error(concat("the generator of ", in_quotes(name), " failed"));
  };
  return create_template(__func__, options, source, [&](auto entry, auto settings) {
    KJIT_REQUIRED(generate);
    return KJIT_REQUIRED(engine)->value.generated(KJIT_REQUIRED(name), KJIT_REQUIRED(version), text,
                                                  entry, std::move(settings));
  });
}

void kjit_template_destroy(kjit_template* source) { delete source; }

kjit_status kjit_compile(kjit_engine* engine, const kjit_template* source,
                         const char* specialization, const char* target, kjit_binary** binary) {
  return create(__func__, binary, [&] {
    const Request request = request_of(source, specialization, target);
    return KJIT_REQUIRED(engine)->value.compile(request.source, request.specialization,
                                                request.target);
  });
}

kjit_status kjit_binary_from_bytes(const void* bytes, size_t size, kjit_binary** binary) {
  return create(__func__, binary, [&] {
    return Binary::from_bytes({static_cast<const char*>(KJIT_REQUIRED(bytes)), size});
  });
}

kjit_status kjit_binary_from_file(const char* path, kjit_binary** binary) {
  return create(__func__, binary, [&] { return Binary::from_file(KJIT_REQUIRED(path)); });
}

kjit_status kjit_link(kjit_engine* engine, kjit_binary* const* inputs, size_t count,
                      const char* target, kjit_binary** binary) {
  return create(__func__, binary, [&] {
    std::vector<Binary> list;
    list.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      list.push_back(required(KJIT_REQUIRED(inputs)[i], "an input")->value);
    }
    return KJIT_REQUIRED(engine)->value.link(list, Target::parse(KJIT_REQUIRED(target)));
  });
}

kjit_status kjit_binary_describe(const kjit_binary* binary, kjit_binary_info* info) {
  return guarded(__func__, [&] {
    const Binary& described = KJIT_REQUIRED(binary)->value;
    const std::vector<KernelInfo>& kernels = described.kernels();
    write_struct({.code = described.code().data(),
                  .code_size = described.code().size(),
                  .lowered_name = kernels.size() == 1 ? kernels[0].lowered_name.c_str() : nullptr,
                  .log = described.log().c_str()},
                 KJIT_REQUIRED(info));
  });
}

void kjit_binary_destroy(kjit_binary* binary) { delete binary; }
