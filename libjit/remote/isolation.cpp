#include "remote/isolation.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "base/limits.h"
#include "remote/names.h"
#include "remote/stores/too_large.h"

namespace kjit::remote {
namespace {

/// Runs `work` on ever smaller parts of `items`, in order, and calls `blame` for each that fails
/// alone. `try_store` throws if the fault is the store's.
template <class Item>
void bisect(std::span<const Item> items, const auto& work, const auto& try_store, const auto& blame,
            bool has_failed = false) {
  try {
    return work(items);
  } catch (const TimedOut&) {
    throw;
  } catch (const Error&) {
    try_store();
  }
  if (has_failed && items.size() == 1) return blame(items[0]);
  const std::size_t half = items.size() / 2;
  for (const std::span<const Item> part : {items.first(half), items.subspan(half)}) {
    if (!part.empty()) bisect(part, work, try_store, blame, true);
  }
}

}  // namespace

Store::Replies get_what_works(Client& client, std::span<const std::string> names) {
  Store::Replies replies;
  bisect(
      names,
      [&](std::span<const std::string> part) {
        std::ranges::move(client.get(part), std::back_inserter(replies));
      },
      [&] { client.get(std::array{object_name(Kind::trial, {})}); },
      [&](const std::string&) { replies.emplace_back(); });
  return replies;
}

std::set<std::string> put_what_works(Client& client, std::vector<Object> objects) {
  std::set<std::string> left_out;
  std::erase_if(objects, [&](const Object& object) {
    return object.bytes.size() > limits::remote_object_bytes && left_out.insert(object.name).second;
  });
  const auto put = [&](std::span<const Object> part) {
    try {
      client.put(part);
    } catch (const TooLarge& error) {
      left_out.insert(error.names.begin(), error.names.end());
    }
  };
  bisect(
      std::span<const Object>(objects), put,
      [&] { client.put(std::array{Object{object_name(Kind::trial, {}), "trial"}}); },
      [&](const Object& object) { left_out.insert(object.name); });
  return left_out;
}

}  // namespace kjit::remote
