#include "remote/endpoint.h"

#include "cache/location.h"
#include "os/files.h"
#include "os/folders.h"
#include "remote/names.h"

namespace kjit::remote {
namespace {

bool trusts_any_writer(const Config& config) {
  return config.remote.allow_unsigned || !config.remote.key.empty() ||
         !config.signing_key.empty() || !config.trusted_keys.empty();
}

TlsFiles tls_files(const RemoteConfig& remote) {
  if (remote.cert_file.empty() && !remote.cert_key_file.empty()) {
    throw InvalidArgument(
        "KJIT_REMOTE_CERT_KEY_FILE needs the certificate in KJIT_REMOTE_CERT_FILE");
  }
  const auto full = [](const std::string& path) { return path.empty() ? "" : os::absolute(path); };
  return {full(remote.ca_file), full(remote.cert_file), full(remote.cert_key_file)};
}

/// The database can't live on a network file system, but files can. Nobody asked for them, so they
/// keep to the cache's cap.
std::optional<Endpoint> beside_moved_cache(const Config& config) {
  const std::string dir = config.memory_only ? "" : cache::configured_dir(config);
  if (dir.empty() || os::network_file_system(dir).empty()) return std::nullopt;
  const Url url{.scheme = "file", .path = dir + "/shared"};
  const bool is_trusting = trusts_any_writer(config) || config.trust_shared_cache;
  const FolderRules rules{
      .must_be_private = !is_trusting,
      .max_bytes = config.max_cache_size,
      .may_evict = [](std::string_view name) { return kind_of(name).has_value(); },
      .ends_with_parent = true};
  return Endpoint{url.str(), file_store(url, rules)};
}

Endpoint named_by(const Url& url, const Config& config) {
  const auto is = [&](auto... schemes) { return ((url.scheme == schemes) || ...); };
  if (is("file")) return {url.str(), file_store(url, {!trusts_any_writer(config)})};

  const auto store = is("redis", "rediss", "redis+sentinel", "rediss+sentinel") ? redis_store
                     : is("s3")                                                 ? s3_store
                     : is("http", "https")                                      ? http_store
                                                                                : nullptr;
  if (store == nullptr) {
    throw InvalidArgument(
        "the URL's scheme is not one of redis, rediss, redis+sentinel, rediss+sentinel, s3, http, "
        "https, file");
  }
  Endpoint endpoint{url.str(), store(url, tls_files(config.remote)), store != http_store};
  if (!trusts_any_writer(config)) {
    throw InvalidArgument(
        "a store on the network needs KJIT_REMOTE_KEY, a secret that all its nodes share, or a key "
        "pair from `kcache keygen`, since "
        "entries are executable code; KJIT_REMOTE_ALLOW_UNSIGNED=1 does without");
  }
  return endpoint;
}

}  // namespace

std::optional<Endpoint> endpoint_of(const Config& config) {
  const RemoteConfig& remote = config.remote;
  if (remote.timeout.count() <= 0) throw InvalidArgument("KJIT_REMOTE_TIMEOUT: it must be above 0");
  if (remote.url.empty()) return beside_moved_cache(config);
  if (lower(trim(remote.url)) == "none") return std::nullopt;
  try {
    return named_by(Url::parse(remote.url), config);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(concat("KJIT_REMOTE: ", error.what()));
  }
}

}  // namespace kjit::remote
