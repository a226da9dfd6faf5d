// Reads the XML of S3 and STS, whose elements have no attributes below the root.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kjit::remote {

/// What stands in each `<tag>`.
std::vector<std::string_view> xml_elements(std::string_view xml, std::string_view tag);
/// The text of the first `<tag>`, or empty.
std::string xml_text(std::string_view xml, std::string_view tag);
/// The code of an error, if it has one that is safe to show. The rest may repeat a secret.
std::string xml_error_code(std::string_view xml);

}  // namespace kjit::remote
