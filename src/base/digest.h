#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace samegrind {

/// 128 bits of XXH3: enough to stand for the content when runs are compared.
struct Digest {
  uint64_t high = 0;
  uint64_t low = 0;
  auto operator<=>(const Digest&) const = default;
};

Digest digest_of(std::string_view bytes);

/// The first `digits` (at most 32) hexadecimal digits.
std::string to_hex(const Digest& digest, size_t digits);

class Hasher {
 public:
  Hasher();
  /// Adds raw bytes: where one call ends and the next begins leaves no trace.
  void append(std::string_view bytes);
  /// Adds a field, so that ("ab", "c") and ("a", "bc") differ.
  void add(std::string_view text);
  void add(uint64_t number);
  void add(const Digest& digest) {
    add(digest.high);
    add(digest.low);
  }
  [[nodiscard]] Digest finish() const;

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

}  // namespace samegrind
