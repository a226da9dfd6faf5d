// Prints text, tables and JSON.
#pragma once

#include <chrono>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace kcache {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& value, int indent = 2);
void print(const Json& value);

/// On stderr.
void warn(std::string_view message);

/// Without the control characters that would let a kernel's name drive the terminal.
std::string printable(std::string_view text, bool keep_lines = false);

std::string format_size(std::uint64_t bytes);
std::string format_duration(std::chrono::duration<double> time);
std::string format_count(std::uint64_t count, const char* one, const char* many);
std::string format_time(std::chrono::system_clock::time_point time);
std::string joined(const std::vector<std::string>& items, const char* separator = ", ");
std::string version();

/// Prints rows with their columns aligned. It holds only a page at a time, and columns only grow.
class Table {
 public:
  explicit Table(std::string indent = "") : indent_(std::move(indent)) {}
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table() { flush(); }

  void add(std::vector<std::string> row);

 private:
  void flush();

  std::string indent_;
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::size_t> widths_;
};

/// `-` is stdout. Throws kjit::Error.
void write_output(const std::string& path, std::string_view bytes);

}  // namespace kcache
