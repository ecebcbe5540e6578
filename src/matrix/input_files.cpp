#include "matrix/input_files.h"

#include <sys/stat.h>

#include <array>

#include "base/error.h"
#include "base/files.h"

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
};

InputFiles::InputFiles() = default;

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

InputFiles::File& InputFiles::file(const std::string& path) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<File>& known = files_[path];
  if (!known) known = std::make_unique<File>();
  return *known;
}

}  // namespace samegrind
