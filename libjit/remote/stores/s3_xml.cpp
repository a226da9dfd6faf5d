#include "remote/stores/s3_xml.h"

#include "base/text.h"

namespace kjit::remote {

std::vector<std::string_view> xml_elements(std::string_view xml, std::string_view tag) {
  const std::string start = concat('<', tag, '>');
  const std::string end = concat("</", tag, '>');
  std::vector<std::string_view> found;
  for (std::size_t at = xml.find(start); at != xml.npos; at = xml.find(start)) {
    xml.remove_prefix(at + start.size());
    const std::size_t length = xml.find(end);
    if (length == xml.npos) break;
    found.push_back(xml.substr(0, length));
  }
  return found;
}

std::string xml_text(std::string_view xml, std::string_view tag) {
  const auto found = xml_elements(xml, tag);
  std::string text(found.empty() ? "" : found[0]);
  for (const auto& [entity, letter] :
       {std::pair{"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}, {"&amp;", "&"}}) {
    text = replace_all(text, entity, letter);
  }
  return text;
}

std::string xml_error_code(std::string_view xml) {
  const std::string code = xml_text(xml, "Code");
  return is_identifier(code) && code.size() <= 64 ? code : "";
}

}  // namespace kjit::remote
