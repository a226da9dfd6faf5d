// Each of these checks a URL, or throws InvalidArgument. Nothing is opened or contacted until the
// connector is called.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "remote/stores/store.h"
#include "remote/stores/tls_files.h"
#include "remote/stores/url.h"

namespace kjit::remote {

using Connector = std::function<std::unique_ptr<Store>()>;

Connector redis_store(const Url& url, const TlsFiles& tls);
Connector http_store(const Url& url, const TlsFiles& tls);
Connector s3_store(const Url& url, const TlsFiles& tls);

struct FolderRules {
  /// Refuses a folder or a file that other users can write to.
  bool must_be_private = true;
  /// Past this, the oldest files go.
  std::uint64_t max_bytes = UINT64_MAX;
  /// Which objects may go for that. The folder may hold others' files too.
  bool (*may_evict)(std::string_view name) = nullptr;
  /// Whether uploads are dropped once the folder's parent is gone, rather than bring it back.
  bool ends_with_parent = false;
};
Connector file_store(const Url& url, FolderRules rules);

}  // namespace kjit::remote
