#include "output.h"

#include <kjit/error.h>
#include <kjit/version.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "home.h"

namespace kcache {
namespace {

std::string with_unit(double number, int decimals, const char* unit) {
  std::array<char, 48> text{};
  std::snprintf(text.data(), text.size(), "%.*f %s", decimals, number, unit);
  return text.data();
}

/// In characters, counting each UTF-8 sequence once.
std::size_t width_of(const std::string& text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; }));
}

}  // namespace

std::string to_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void print(const Json& value) { std::cout << to_text(value) << '\n'; }

void warn(std::string_view message) { std::cerr << "kcache: warning: " << message << '\n'; }

std::string printable(std::string_view text, bool keep_lines) {
  std::string shown(text);
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const auto byte = static_cast<unsigned char>(shown[i]);
    const bool is_layout = keep_lines && (byte == '\n' || byte == '\t');
    if ((byte < ' ' && !is_layout) || byte == 0x7f) shown[i] = '?';
    if (byte == 0xc2 && (shown[i + 1] & 0xe0) == 0x80)
      shown.replace(i, 2, "?");  // U+0080 to U+009F.
  }
  return shown;
}

std::string format_size(std::uint64_t bytes) {
  if (bytes < 1000) return std::to_string(bytes) + " B";
  auto size = static_cast<double>(bytes) / 1000;
  for (const char* unit : {"kB", "MB", "GB"}) {
    if (size < 1000) return with_unit(size, 1, unit);
    size /= 1000;
  }
  return with_unit(size, 1, "TB");
}

std::string format_duration(std::chrono::duration<double> time) {
  const double seconds = std::max(time.count(), 0.0);
  if (seconds < 1) return with_unit(seconds * 1000, 0, "ms");
  if (seconds < 120) return with_unit(seconds, seconds < 10 ? 1 : 0, "s");
  if (seconds < 7200) return with_unit(seconds / 60, 0, "min");
  return seconds < 172800 ? with_unit(seconds / 3600, 0, "h")
                          : with_unit(seconds / 86400, 0, "days");
}

std::string format_count(std::uint64_t count, const char* one, const char* many) {
  return std::to_string(count) + ' ' + (count == 1 ? one : many);
}

std::string format_time(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", ::gmtime_r(&seconds, &parts));
  return text.data();
}

std::string joined(const std::vector<std::string>& items, const char* separator) {
  std::string text;
  for (const std::string& item : items) text += (&item == items.data() ? "" : separator) + item;
  return text;
}

std::string version() {
  return joined({std::to_string(KJIT_VERSION_MAJOR), std::to_string(KJIT_VERSION_MINOR),
                 std::to_string(KJIT_VERSION_PATCH)},
                ".");
}

void Table::add(std::vector<std::string> row) {
  constexpr std::size_t page = 1000;
  constexpr std::size_t widest = 60;  // A longer cell pushes only its own row out.
  widths_.resize(std::max(widths_.size(), row.size()));
  for (std::size_t i = 0; i < row.size(); ++i) {
    row[i] = printable(row[i]);
    widths_[i] = std::max(widths_[i], std::min(width_of(row[i]), widest));
  }
  rows_.push_back(std::move(row));
  if (rows_.size() == page) flush();
}

void Table::flush() {
  for (const std::vector<std::string>& row : rows_) {
    std::string line = indent_;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i] + std::string(widths_[i] - std::min(widths_[i], width_of(row[i])) + 2, ' ');
    }
    std::cout << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
  rows_.clear();
}

void write_output(const std::string& path, std::string_view bytes) {
  std::ofstream file;
  if (path != "-") file.open(expand_home(path), std::ios::binary);
  std::ostream& out = path == "-" ? std::cout : file;
  if (!(out << bytes).flush()) {
    throw kjit::Error("can't write '" + path + "': " + std::strerror(errno));
  }
}

}  // namespace kcache
