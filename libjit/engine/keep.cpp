#include "engine/pipeline.h"
#include "engine/products.h"

namespace kjit::engine {

Binary Pipeline::keep(const Query& query, Format format, std::string bytes,
                      std::chrono::microseconds time, std::vector<Dependency> dependencies) {
  const std::uint64_t epoch = memory.epoch();
  frontends::Reply reply;
  reply.code = std::move(bytes);
  reply.interface.format = format;
  reply.dependencies = std::move(dependencies);
  Products products = products_of(std::array{&query}, {}, std::move(reply), time);
  store(products.entries, products.blobs);
  Bytes code = products.blobs.at(products.entries[0].code);
  return deliver(query, std::move(products.entries[0]), std::move(code), Origin::compiled, epoch,
                 [](Digest) { return nullptr; });
}

}  // namespace kjit::engine
