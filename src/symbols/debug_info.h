#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "base/cache.h"
#include "base/text.h"
#include "symbols/debug_image.h"
#include "symbols/elf_file.h"
#include "symbols/string_pool.h"

namespace samegrind {

struct DebugSearch {
  /// Folders laid out like /usr/lib/debug.
  Strings roots = {"/usr/lib/debug"};
  /// For their sections, once those are decompressed.
  Cache cache;
  /// Gains a line for each file that was named but not found, or found but not used.
  Strings problems;
};

/// A binary and the files that describe it, opened once and shared by every worker.
class DebugInfo {
 public:
  /// `meanwhile` is as for `DebugImage::fill`.
  DebugInfo(const std::string& path, DebugSearch search,
            const std::function<void(const DebugInfo&)>& meanwhile);

  [[nodiscard]] const ElfFile& binary() const { return binary_; }
  /// Null unless the debug information is in a file of its own.
  [[nodiscard]] const ElfFile* separate_file() const { return separate_.get(); }
  /// Null without DWARF.
  [[nodiscard]] const DebugImage* image() const { return image_ ? &*image_ : nullptr; }
  [[nodiscard]] const DebugImage* dwz_image() const { return dwz_image_ ? &*dwz_image_ : nullptr; }

  /// The executable sections. Linkers point the ranges of discarded code elsewhere: mostly at 0.
  [[nodiscard]] const SpanMap& code() const { return code_; }

  [[nodiscard]] StringPool& strings() const { return strings_; }

  /// Throws if one of the files was written to meanwhile: answers made since may be wrong.
  void require_unchanged() const;

  /// Records a reason why answers are poorer than they could be.
  void add_problem(std::string problem) const;
  /// Sorted, without repeats.
  [[nodiscard]] Strings problems() const;

 private:
  ElfFile binary_;
  std::unique_ptr<ElfFile> separate_;
  std::unique_ptr<ElfFile> dwz_;
  std::optional<DebugImage> image_;
  std::optional<DebugImage> dwz_image_;
  SpanMap code_;
  mutable StringPool strings_;
  mutable std::mutex mutex_;
  mutable std::set<std::string> problems_;
};

}  // namespace samegrind
