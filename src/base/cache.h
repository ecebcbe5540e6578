// What can be derived again, kept on the disk between commands. It is never needed: an entry that
// is missing, damaged or cannot be written only costs time. Any thread or process may use it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/digest.h"
#include "base/mapping.h"

namespace samegrind {

/// `samegrind` in the user's cache folder; empty if there is none.
std::string usual_cache_folder();

/// It stays whole, even if another process replaces or removes the entry.
struct Cached {
  Mapping file;
  std::string_view content;
};

class Cache {
 public:
  static constexpr uint64_t usual_size = uint64_t{2} << 30U;

  /// One that keeps nothing.
  Cache() = default;
  explicit Cache(const std::string& folder, uint64_t most_bytes = usual_size);

  [[nodiscard]] bool is_on() const { return !folder_.empty(); }
  /// A key must stand for all that the content follows from, and for the kind of content.
  [[nodiscard]] std::optional<Cached> find(const Digest& key) const;
  /// Also removes the entries that were used longest ago, if there is too much. Returns false if
  /// the content could not be kept.
  bool add(const Digest& key, std::string_view content) const;

 private:
  [[nodiscard]] std::string path_of(const Digest& key) const;
  void trim() const;

  std::string folder_;
  uint64_t most_bytes_ = 0;
};

}  // namespace samegrind
