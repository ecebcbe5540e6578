#include "engine/library_debug.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "engine/own_code.h"
#include "engine/valgrind/features.h"
#include "symbols/compression.h"

namespace samegrind {
namespace {

/// The runtimes of C and C++. The debug files of other libraries are seldom installed.
Strings runtime_libraries() {
  const std::string loader = real_path(loader_path());
  Strings paths = {loader};
  for (const char* name : {"libc.so.6", "libm.so.6", "libstdc++.so.6", "libgcc_s.so.1"})
    paths.push_back(real_path(join_path(parent_folder(loader), name)));
  return paths;
}

Fd copy_of(const ElfFile& file, bool with_dwarf, const Cache& cache) {
  Hasher hasher;
  hasher.add(with_dwarf ? "a plain debug file" : "the symbols of a debug file");
  hasher.add(file.bytes());
  const Digest key = hasher.finish();
  const std::optional<Cached> known = cache.find(key);
  const std::string made = known ? "" : plain_debug_file(file, with_dwarf);
  if (!known) cache.add(key, made);
  Fd copy(memfd_create("debug", MFD_CLOEXEC));
  return copy && write_all(copy.get(), known ? known->content : made) ? std::move(copy) : Fd();
}

}  // namespace

LibraryDebug library_debug_for(const Policy& policy) {
  const std::vector<Check> checks = all_checks();
  const auto can_fail = [&](Check check) {
    return judges_profiler(check) && policy.level_of(check) == Level::error;
  };
  return std::ranges::any_of(checks, can_fail) ? LibraryDebug::everything : LibraryDebug::symbols;
}

std::vector<ServedFile> LibraryDebugFiles::served_for(const Program& program, LibraryDebug wanted) {
  if (wanted == LibraryDebug::untouched) return {};
  const std::lock_guard lock(mutex_);
  const auto [prepared, is_new] = prepared_.try_emplace(wanted);
  for (const std::string& library : is_new ? runtime_libraries() : Strings()) {
    try {
      const std::string id = ElfFile(library).build_id();
      if (id.size() <= 2) continue;
      // Valgrind looks here first.
      const ElfFile file(
          fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2)));
      Fd copy = file.is_64_bit() ? copy_of(file, wanted == LibraryDebug::everything, cache_) : Fd();
      if (!copy) continue;
      prepared->second.push_back(
          {library, file.path(), fmt::format("/proc/{}/fd/{}", getpid(), copy.get())});
      copies_.push_back(std::move(copy));
    } catch (const Error& error) {
      // The profiler makes of such a file what it always has.
      rethrow_if_machine(error);
    }
  }
  std::vector<ServedFile> served = prepared->second;
  std::erase_if(served, [&](const ServedFile& file) {
    return std::ranges::any_of(program.own, [&](const std::string& entry) {
      return own_entry_matches(entry, file.library);
    });
  });
  return served;
}

}  // namespace samegrind
