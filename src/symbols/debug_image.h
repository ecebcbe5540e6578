#pragma once

#include <map>
#include <string>
#include <string_view>

#include "symbols/elf_file.h"
#include "symbols/mapping.h"

namespace samegrind {

/// A file's DWARF as an ELF image with no compressed section.
///
/// A libdw handle cannot be shared between threads, and each new one would decompress every section
/// again, which makes two workers slower than one. So the sections that symbolizing needs are
/// decompressed here, once and in parallel, and every worker opens its handle on this image.
class DebugImage {
 public:
  explicit DebugImage(const ElfFile& file);

  [[nodiscard]] const ElfFile& file() const { return file_; }
  /// Whether nothing was compressed, so that the file is its own image.
  [[nodiscard]] bool is_file() const { return copy_.data() == nullptr; }
  [[nodiscard]] std::string_view bytes() const { return is_file() ? file_.bytes() : copy_.bytes(); }
  /// By its name without ".debug_"; empty if there is none.
  [[nodiscard]] std::string_view section(std::string_view name) const;

 private:
  const ElfFile& file_;
  Mapping copy_;
  std::map<std::string_view, std::string_view> sections_;
};

}  // namespace samegrind
