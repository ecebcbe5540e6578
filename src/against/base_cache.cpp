#include "against/base_cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/phrases.h"
#include "store/results_folder.h"

namespace samegrind {

namespace {

constexpr size_t most_bases = 20;
constexpr size_t key_digits = 32;
/// Lines of a digest, a blank and a path.
constexpr const char* dependencies_name = "dependencies";

void remove_entry(const std::string& path) { const TemporaryFolder doomed(path); }

}  // namespace

std::string usual_cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache == '/') return join_path(cache, "samegrind");
  return home != nullptr && *home == '/' && is_folder(home) ? join_path(home, ".cache/samegrind")
                                                            : "";
}

BaseCache::BaseCache(const std::string& cache_folder)
    : folder_(cache_folder.empty() ? "" : real_path(join_path(cache_folder, "bases"))) {}

std::optional<std::string> BaseCache::find(const Digest& key) const {
  const std::string entry = join_path(folder_, to_hex(key, key_digits));
  if (folder_.empty() || !is_file(join_path(entry, dependencies_name))) return std::nullopt;
  for (const std::string& line : split(read_file(join_path(entry, dependencies_name)), "\n")) {
    const std::string path = line.substr(std::min(line.size(), key_digits + 1));
    if (!is_file(path) || !line.starts_with(to_hex(digest_of_file(path), key_digits)))
      return std::nullopt;
  }
  utimensat(AT_FDCWD, entry.c_str(), nullptr, 0);
  return entry;
}

void BaseCache::add(const Digest& key, const std::string& results,
                    const FileDigests& dependencies) const {
  if (folder_.empty()) return;
  make_folders(folder_);
  const std::string entry = join_path(folder_, to_hex(key, key_digits));
  std::string path = entry + "-XXXXXX";
  if (mkdtemp(path.data()) == nullptr)
    throw machine_error(fmt::format("{}: {}", folder_, system_message()));
  const TemporaryFolder draft(path);
  Strings names = {results_file::marker, results_file::summary};
  for (const std::string& name : list_folder(join_path(results, results_file::breakdowns)))
    names.push_back(join_path(results_file::breakdowns, name));
  make_folders(join_path(path, results_file::breakdowns));
  for (const std::string& name : names)
    link_or_copy(join_path(results, name), join_path(path, name));
  std::string text;
  for (const auto& [file, digest] : dependencies)
    text += fmt::format("{} {}\n", to_hex(digest, key_digits), file);
  write_file(join_path(path, dependencies_name), text);
  // An entry appears whole or not at all. If another process is quicker, its entry is as good.
  remove_entry(entry);
  std::ignore = std::rename(path.c_str(), entry.c_str());

  std::multimap<int64_t, std::string, std::greater<>> by_use;
  for (const std::string& name : list_folder(folder_)) {
    const bool is_ours =
        std::min(name.find_first_not_of("0123456789abcdef"), name.size()) == key_digits;
    if (is_ours)
      by_use.emplace(modification_time(join_path(folder_, name)).value_or(0),
                     join_path(folder_, name));
  }
  size_t rank = 0;
  for (const auto& [time, old] : by_use) {
    if (++rank > most_bases) remove_entry(old);
  }
}

}  // namespace samegrind
