#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "base/cache.h"
#include "base/mapping.h"
#include "symbols/compression.h"
#include "symbols/elf_file.h"

namespace samegrind {

/// A file's DWARF as an ELF image with no compressed section.
///
/// A libdw handle cannot be shared between threads, and each new one would decompress every section
/// again, which makes two workers slower than one. So the sections that symbolizing needs are
/// decompressed here, once and in parallel, and every worker opens its handle on this image.
class DebugImage {
 public:
  /// Lays the image out, or finds it in the cache; `fill` must follow.
  DebugImage(const ElfFile& file, Cache cache);

  /// Decompresses. A thread that has nothing left to do calls `meanwhile`, which may use every
  /// section but `.debug_info`, and that as far as `await_info` allows.
  void fill(const std::function<void()>& meanwhile = {});

  /// Waits until so many bytes of `.debug_info` are there. Returns false once `fill` is through
  /// with that section, whether well or not.
  [[nodiscard]] bool await_info(uint64_t size) const;

  [[nodiscard]] const ElfFile& file() const { return file_; }
  /// Whether nothing was compressed, so that the file is its own image.
  [[nodiscard]] bool is_file() const { return bytes_.data() == file_.bytes().data(); }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  /// Whether libdw could also open the file by itself.
  [[nodiscard]] bool suits_libdw() const;
  /// By its name without ".debug_"; empty if there is none.
  [[nodiscard]] std::string_view section(std::string_view name) const;

 private:
  struct Piece {
    std::string_view name;
    StoredSection stored;
    /// In the image.
    uint64_t offset = 0;
    bool sound = false;
  };

  std::string lay_out();
  void fill_piece(Piece& piece);

  static constexpr uint64_t info_done = UINT64_MAX;

  const ElfFile& file_;
  std::vector<Piece> pieces_;
  Cache cache_;
  Digest key_;
  /// Of the file, of the cache's entry or of the copy.
  std::string_view bytes_;
  std::optional<Cached> cached_;
  Mapping copy_;
  std::atomic<uint64_t> info_ready_ = 0;
};

}  // namespace samegrind
