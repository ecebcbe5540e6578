#include "runs/input_files.h"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "engine/valgrind/features.h"
#include "model/tracer_log.h"

namespace samegrind {
namespace {

/// Changes whenever the file is replaced or written to, and spares reading it while it does not.
using Stamp = std::array<int64_t, 4>;

Stamp stamp_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  return {static_cast<int64_t>(status.st_ino), status.st_size, status.st_ctim.tv_sec,
          status.st_ctim.tv_nsec};
}

Digest content_of(const std::string& path) {
  try {
    return is_file(path) ? digest_of_file(path) : Digest{};
  } catch (const Error& error) {
    rethrow_if_machine(error);
    return {};
  }
}

}  // namespace

struct InputFiles::File {
  std::mutex mutex;
  std::optional<Digest> content;
  Stamp stamp{};
  /// For `state_of`, which follows changes.
  std::optional<std::pair<Stamp, Digest>> latest;
};

InputFiles::InputFiles() { clock_gettime(CLOCK_REALTIME, &start_); }

InputFiles::~InputFiles() = default;

Digest InputFiles::digest(const std::string& path) {
  File& known = file(path);
  const std::lock_guard lock(known.mutex);
  if (!known.content) {
    known.stamp = stamp_of(path);
    known.content = content_of(path);
  }
  return *known.content;
}

void InputFiles::require_unchanged(const std::string& path) {
  const Digest first = digest(path);
  File& known = file(path);
  const std::lock_guard lock(known.mutex);
  const Stamp now = stamp_of(path);
  if (now != known.stamp && content_of(path) != first) {
    throw machine_error(shown_path(path) +
                        " changed while it was in use, so its runs cannot be compared\nRun again "
                        "with --resume, which keeps the runs that did not need it.");
  }
  known.stamp = now;
}

FileDigests InputFiles::opened_in(const FileUse& use) {
  FileDigests opened;
  const auto add = [&](const std::string& path, const char* mark) {
    for (std::string above = path; above.size() > 1; above = parent_folder(above)) {
      if (use.made.contains(above)) return;
    }
    if (use.written.contains(path) && !use.read.contains(path)) return;
    opened[path + mark] = state_of(path + mark);
    // The run may have read what it held before.
    if (const Stamp stamp = stamp_of(path);
        is_file(path) && !use.changed.contains(path) &&
        std::pair(stamp[2], stamp[3]) > std::pair(start_.tv_sec, start_.tv_nsec))
      opened[path + mark] = digest_of("changed meanwhile");
  };
  for (const std::string& path : use.read) add(path, "");
  for (const std::string& path : use.sought) add(path, "");
  for (const std::string& path : use.listed) add(path, "/");
  if (const std::string key(tracer_log::processors); use.asks_about_processors)
    opened[key] = state_of(key);
  return opened;
}

Digest InputFiles::state_of(const std::string& key) {
  if (key == tracer_log::processors) {
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    return digest_of(std::to_string(CPU_COUNT(&allowed)) + processor_features());
  }
  if (key.ends_with('/') && is_folder(key) && access(key.c_str(), R_OK) == 0)
    return digest_of(join(list_folder(key), "/"));
  Hasher hasher;
  std::error_code no_link;
  hasher.add(std::filesystem::read_symlink(key, no_link).string());
  if (no_link && !path_exists(key)) return {};
  hasher.add(uint64_t{is_folder(key)});
  if (!is_file(key)) return hasher.finish();
  hasher.add(uint64_t{is_executable(key)});
  File& known = file(key);
  const std::lock_guard lock(known.mutex);
  if (const Stamp now = stamp_of(key); !known.latest || known.latest->first != now)
    known.latest = {now, content_of(key)};
  hasher.add(known.latest->second);
  return hasher.finish();
}

InputFiles::File& InputFiles::file(const std::string& path) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<File>& known = files_[path];
  if (!known) known = std::make_unique<File>();
  return *known;
}

}  // namespace samegrind
