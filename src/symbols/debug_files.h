// Finds debug information that lies outside a binary. Only this machine is searched: libdwfl's own
// finders would ask a debuginfod server.
#pragma once

#include <memory>

#include "base/cache.h"
#include "base/text.h"
#include "symbols/elf_file.h"

namespace samegrind {

struct DebugSearch {
  /// Folders laid out like /usr/lib/debug.
  Strings roots = {"/usr/lib/debug"};
  /// For their sections, once those are decompressed.
  Cache cache;
  /// Gains a line for each file that was named but not found, or found but not used.
  Strings problems;
};

bool has_dwarf(const ElfFile& file);

/// The separate debug file, by build id or `.gnu_debuglink`; null if there is none.
std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary, DebugSearch& search);

/// The file that dwz moved shared entries to; null if there is none.
std::unique_ptr<ElfFile> find_dwz_file(const ElfFile& debug_file, DebugSearch& search);

}  // namespace samegrind
