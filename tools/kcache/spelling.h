// Suggests the word that a user may have meant.
#pragma once

#include <string>
#include <vector>

namespace kcache {

/// The choice that `word` is most likely a misspelling of, or empty if none is near.
std::string nearest(const std::string& word, const std::vector<std::string>& choices);

/// `; did you mean 'x'?`, or empty.
std::string suggestion(const std::string& word, const std::vector<std::string>& choices);

}  // namespace kcache
