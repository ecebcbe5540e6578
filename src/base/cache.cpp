// An entry is one file: the content, and then a digest of that and of the key. It gets its name
// only once it is written, and the digest finds what a crash or a disk has done to it since.
#include "base/cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "base/fd.h"
#include "base/files.h"

namespace samegrind {
namespace {

constexpr size_t key_digits = 32;

std::string checksum_of(const Digest& key, std::string_view content) {
  Hasher hasher;
  hasher.add(key);
  hasher.append(content);
  return to_hex(hasher.finish(), key_digits);
}

}  // namespace

std::string usual_cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache == '/') return join_path(cache, "samegrind");
  return home != nullptr && *home == '/' && is_folder(home) ? join_path(home, ".cache/samegrind")
                                                            : "";
}

Cache::Cache(const std::string& folder, uint64_t most_bytes)
    : folder_(folder.empty() ? "" : real_path(join_path(folder, "samegrind-entries"))),
      most_bytes_(most_bytes) {}

std::string Cache::path_of(const Digest& key) const {
  return join_path(folder_, to_hex(key, key_digits));
}

std::optional<Cached> Cache::find(const Digest& key) const {
  const Fd file(is_on() ? open(path_of(key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  Cached entry{Mapping(file.get(), static_cast<size_t>(status.st_size))};
  const std::string_view bytes = entry.file.bytes();
  if (bytes.size() < key_digits) return std::nullopt;
  entry.content = bytes.substr(0, bytes.size() - key_digits);
  if (!bytes.ends_with(checksum_of(key, entry.content))) return std::nullopt;
  futimens(file.get(), nullptr);
  return entry;
}

bool Cache::add(const Digest& key, std::string_view content) const {
  if (!is_on() || content.size() > most_bytes_ / 2) return false;
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  std::string draft = path_of(key) + "-XXXXXX";
  const Fd file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return false;
  const bool is_kept = write_all(file.get(), content) &&
                       write_all(file.get(), checksum_of(key, content)) &&
                       std::rename(draft.c_str(), path_of(key).c_str()) == 0;
  if (!is_kept) unlink(draft.c_str());
  trim();
  return is_kept;
}

/// A draft that a killed process has left goes in its turn, like an entry.
void Cache::trim() const {
  std::multimap<std::pair<int64_t, int64_t>, std::pair<std::string, uint64_t>, std::greater<>>
      by_use;
  std::error_code error;
  for (std::filesystem::directory_iterator it(folder_, error), end; !error && it != end;
       it.increment(error)) {
    struct stat status {};
    if (lstat(it->path().c_str(), &status) != 0) continue;
    // Small ones count as more, which also bounds their number.
    const uint64_t size = std::max(static_cast<uint64_t>(status.st_size), most_bytes_ / 4096);
    by_use.insert({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, {it->path(), size}});
  }
  uint64_t total = 0;
  for (const auto& [time, entry] : by_use) {
    total += entry.second;
    if (total > most_bytes_) unlink(entry.first.c_str());
  }
}

}  // namespace samegrind
