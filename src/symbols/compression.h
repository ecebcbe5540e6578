#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "symbols/elf_file.h"

namespace samegrind {

enum class Compression : uint32_t { none = 0, zlib = 1, zstd = 2 };

/// A section's bytes after any compression header.
struct StoredSection {
  std::string_view bytes;
  Compression compression = Compression::none;
  /// Once unpacked.
  uint64_t size = 0;
};

bool is_compressed(const Section& section);

/// Throws if the header is damaged.
StoredSection stored_form(const ElfFile& file, const Section& section);

/// Writes `section.size` bytes, and tells `progress` from time to time how many are final. The
/// file's pages are released as they are read. Returns false if the data is damaged.
bool unpack(const StoredSection& section, char* to, const std::function<void(uint64_t)>& progress);

/// A separate debug file in the form that the profiler reads most quickly: a copy of a 64-bit file
/// with no compressed section; without `with_dwarf`, with only its symbols. Throws an input error
/// for a damaged file.
std::string plain_debug_file(const ElfFile& file, bool with_dwarf);

}  // namespace samegrind
