// The pin `directory-order`: by name, and reversed or shuffled in a variant.
//
// The tracer lists the directory itself when a program begins to. How many entries the program has
// had is kept as the descriptor's position, so `rewinddir`, `seekdir` and `fork` need nothing more.
#include <dirent.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <map>
#include <tuple>

#include "engine/tracer/handlers.h"

namespace samegrind::tracer {
namespace {

struct Entry {
  uint64_t rank = 0;
  std::string name;
  ino_t inode = 0;
  unsigned char type = 0;
};

struct Listing {
  std::pair<dev_t, ino_t> directory;
  std::vector<Entry> entries;
};

std::optional<std::vector<Entry>> entries_of(const Steering& steering, const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(path.c_str()), closedir);
  if (!stream) return std::nullopt;
  const uint32_t variant = steering.variant_of(VARY_DIRECTORY_ORDER);
  std::vector<Entry> entries;
  while (const dirent* found = readdir(stream.get())) {
    Entry& entry = entries.emplace_back(Entry{0, found->d_name, found->d_ino, found->d_type});
    if (variant <= 1) continue;
    entry.rank = steering.draw(VARY_DIRECTORY_ORDER, 0);
    for (const char c : entry.name) entry.rank = mix(entry.rank + static_cast<unsigned char>(c));
  }
  std::ranges::sort(entries, {}, [](const Entry& e) { return std::tie(e.rank, e.name); });
  if (variant == 1) std::ranges::reverse(entries);
  return entries;
}

std::string record_of(const Entry& entry, uint64_t next) {
  constexpr size_t header_size = offsetof(dirent64, d_name);
  const size_t size = (header_size + entry.name.size() + 8) / 8 * 8;
  const dirent64 header{entry.inode, static_cast<off64_t>(next), static_cast<uint16_t>(size),
                        entry.type};
  std::string record = std::string(bytes_of(header).substr(0, header_size)) + entry.name;
  record.resize(size);
  return record;
}

}  // namespace

void list_directory(Call& call) {
  // By process and descriptor. Each stays as it was at the start, for a program that removes the
  // entries as it goes.
  static std::map<std::pair<pid_t, int>, Listing> listings;
  const int descriptor = call.int_argument(0);
  const std::string path = call.task.path_of_descriptor(descriptor);
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return;
  uint64_t next = call.task.field("fdinfo/" + std::to_string(descriptor), "pos:", 10);
  Listing& listing = listings[{call.process.pid, descriptor}];
  if (const std::pair directory(status.st_dev, status.st_ino);
      next == 0 || listing.directory != directory) {
    std::optional<std::vector<Entry>> entries = entries_of(call.steering, path);
    if (!entries) return;
    listing = {directory, std::move(*entries)};
  }
  if (next >= listing.entries.size()) return call.answer(0);
  std::string records;
  for (; next < listing.entries.size(); ++next) {
    const std::string record = record_of(listing.entries[next], next + 1);
    if (records.size() + record.size() > static_cast<uint32_t>(call.argument(2))) break;
    records += record;
  }
  if (records.empty()) return call.answer(-EINVAL);
  if (!call.task.write(call.argument(1), records)) return call.answer(-EFAULT);
  call.replace(SYS_lseek, {call.argument(0), next, SEEK_SET});
  call.on_return([size = static_cast<int64_t>(records.size())](int64_t& result) {
    if (result >= 0) result = size;
  });
}

}  // namespace samegrind::tracer
