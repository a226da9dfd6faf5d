#include "crypto/pem.h"

#include <kjit/error.h>

#include <algorithm>

#include "base/text.h"
#include "crypto/primitives.h"

namespace kjit::crypto {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// The DER that precedes a key's bytes: PKCS #8, or a SubjectPublicKeyInfo.
std::string_view der_prefix(KeyKind kind) {
  return kind == KeyKind::private_key
             ? "\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20"sv
             : "\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00"sv;
}

std::string_view label_of(KeyKind kind) {
  return kind == KeyKind::private_key ? "PRIVATE KEY" : "PUBLIC KEY";
}

/// The same bits in groups of another size, without those that are left over.
std::string regroup(std::string_view groups, unsigned from, unsigned to) {
  std::string out;
  unsigned bits = 0;
  unsigned count = 0;
  for (const char group : groups) {
    bits = bits << from | static_cast<unsigned char>(group);
    for (count += from; count >= to; count -= to) {
      out += static_cast<char>(bits >> (count - to) & ((1U << to) - 1));
    }
  }
  return out;
}

/// The runs of base64 digits in a text, decoded.
std::vector<std::string> decoded_words(std::string_view text) {
  std::vector<std::string> words(1);
  for (const char c : text) {
    if (const std::size_t value = base64_digits.find(c); value != base64_digits.npos) {
      words.back() += static_cast<char>(value);
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  for (std::string& word : words) word = regroup(word, 6, 8);
  return words;
}

/// A key that someone has commented out must not be trusted.
std::string without_comments(std::string_view text) {
  return join(split(text, '\n'), "\n",
              [](std::string_view line) { return line.substr(0, line.find('#')); });
}

void refuse_other_formats(std::string_view text) {
  if (contains(text, "\0"sv)) throw InvalidArgument("it is UTF-16 or binary, and not PEM text");
  if (contains(text, "BEGIN ENCRYPTED")) {
    throw InvalidArgument("the key has a passphrase; `openssl pkey -in FILE` prints it without");
  }
  if (contains(text, "BEGIN OPENSSH") || contains(text, "ssh-ed25519 ")) {
    throw InvalidArgument("it is a key for SSH; `kcache keygen` makes one for kjit");
  }
}

}  // namespace

std::vector<std::string> read_keys(std::string_view file, KeyKind kind) {
  const std::string uncommented = without_comments(file);
  const std::string_view text = uncommented;
  refuse_other_formats(text);
  const bool wants_public = kind == KeyKind::public_key;
  const std::string_view prefix = der_prefix(kind);
  std::vector<std::string> keys;
  // A line end that has been through JSON or a .env file may still be a backslash and a letter.
  for (const std::string& der : decoded_words(replace_all(text, "\\n", "\n"))) {
    if (der.starts_with(der_prefix(wants_public ? KeyKind::private_key : KeyKind::public_key))) {
      if (wants_public) throw InvalidArgument("it holds a private key, which only a signer needs");
      if (keys.empty()) throw InvalidArgument("it holds a public key, which can't sign");
    }
    if (!der.starts_with(prefix)) continue;
    if (der.size() != prefix.size() + key_size) {
      throw InvalidArgument(concat("key ", keys.size() + 1, " is cut short or damaged"));
    }
    keys.push_back(der.substr(prefix.size()));
  }
  if (keys.empty()) {
    throw InvalidArgument(concat("it holds no Ed25519 ", lower(label_of(kind)),
                                 " in PEM form; `kcache keygen` makes a pair"));
  }
  std::size_t blocks = 0;
  const std::string opening = concat("BEGIN ", label_of(kind));
  for (std::size_t at = 0; (at = text.find(opening, at)) != text.npos; ++at) ++blocks;
  if (blocks > keys.size()) throw InvalidArgument("one of its keys is damaged, or not Ed25519");
  return keys;
}

std::string one_line(std::string_view key, KeyKind kind) {
  const std::string der = concat(der_prefix(kind), key);
  std::string line = regroup(der + '\0', 8, 6).substr(0, (der.size() * 8 + 5) / 6);
  for (char& digit : line) digit = base64_digits[static_cast<unsigned char>(digit)];
  line.resize((line.size() + 3) / 4 * 4, '=');
  return line;
}

std::string to_pem(std::string_view key, KeyKind kind) {
  return concat("-----BEGIN ", label_of(kind), "-----\n", one_line(key, kind), "\n-----END ",
                label_of(kind), "-----\n");
}

}  // namespace kjit::crypto
