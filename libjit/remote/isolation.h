// Keeps a lasting fault of one object from failing the others of a call. An object is blamed only
// if it fails again, alone, after the store has served a trial. A fault of the whole store is
// thrown, and so is a time-out, which must not be waited for twice.
#pragma once

#include <set>
#include <span>
#include <string>

#include "remote/client.h"

namespace kjit::remote {

/// An object that can't be read counts as absent.
Store::Replies get_what_works(Client& client, std::span<const std::string> names);
/// Returns the names of those that are past kjit's limit or the store's, or that the store declines
/// while it takes others. No retry would help them.
std::set<std::string> put_what_works(Client& client, std::vector<Object> objects);

}  // namespace kjit::remote
