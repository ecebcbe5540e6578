#include "base/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/fd.h"
#include "base/phrases.h"

namespace samegrind {
namespace {

namespace fs = std::filesystem;

Fd open_to_read(const std::string& path) {
  Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw read_error(path);
  return file;
}

/// `name` is for an error. `owner` keeps the descriptor open, if the caller does not.
ByteSource source_of(int fd, const std::string& name, const std::shared_ptr<Fd>& owner = nullptr) {
  return [fd, name, owner](char* buffer, size_t size) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(fd, buffer, size));
    if (count < 0) throw read_error(name);
    return static_cast<size_t>(count);
  };
}

void pour(const ByteSource& source, size_t most, const ByteSink& sink) {
  std::array<char, 65536> buffer;
  while (most > 0) {
    const size_t count = source(buffer.data(), std::min(buffer.size(), most));
    if (count == 0) return;
    sink({buffer.data(), count});
    most -= count;
  }
}

std::string read_all(int fd, const std::string& name, size_t most) {
  std::string content;
  struct stat status {};
  if (::fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
    content.reserve(std::min(static_cast<size_t>(status.st_size), most));
  }
  pour(source_of(fd, name), most, [&](std::string_view piece) { content += piece; });
  return content;
}

Error cannot(std::string_view action, const std::string& path, int cause = errno) {
  return machine_error(
      fmt::format("{}: cannot {}: {}", shown_path(path), action, system_message(cause)));
}

/// Returns false if the file is not open or a write fails.
bool write_pieces(const Fd& file, const std::function<void(const ByteSink&)>& produce) {
  if (!file) return false;
  bool is_written = true;
  produce([&](std::string_view piece) { is_written = is_written && write_all(file.get(), piece); });
  return is_written;
}

void write_in_place(const std::string& path, int flags, std::string_view content) {
  const Fd file(::open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666));
  if (!file || !write_all(file.get(), content)) throw cannot("write", path);
}

fs::file_type type_of(const std::string& path) {
  std::error_code ignored;
  return fs::status(path, ignored).type();
}

}  // namespace

Error read_error(const std::string& path) {
  const int cause = errno;
  const bool exhausted = cause == EMFILE || cause == ENFILE || cause == ENOMEM;
  return {exhausted ? ExitStatus::unfinished : ExitStatus::bad_input,
          path + ": cannot read: " + system_message(cause)};
}

std::string read_file_or_nothing(const std::string& path, size_t most) {
  try {
    return read_file(path, most);
  } catch (const Error& error) {
    rethrow_if_machine(error);
    return "";
  }
}

std::string read_file(const std::string& path, size_t most) {
  return read_all(open_to_read(path).get(), path, most);
}

std::string read_file_end(const std::string& path, size_t most) {
  const Fd file = open_to_read(path);
  // This fails in a shorter file, which leaves the position at its start.
  ::lseek(file.get(), -static_cast<off_t>(most), SEEK_END);
  return read_all(file.get(), path, most);
}

ByteSource open_input(const std::string& path) {
  if (path == "-") return source_of(STDIN_FILENO, "standard input");
  const auto file = std::make_shared<Fd>(open_to_read(path));
  return source_of(file->get(), path, file);
}

std::string all_of(const ByteSource& source) {
  std::string bytes;
  pour(source, SIZE_MAX, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

Digest digest_of_file(const std::string& path) {
  Hasher hasher;
  pour(source_of(open_to_read(path).get(), path), SIZE_MAX,
       [&](std::string_view piece) { hasher.append(piece); });
  return hasher.finish();
}

bool write_all(int fd, std::string_view content) {
  while (!content.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd, content.data(), content.size()));
    if (count < 0) return false;
    content.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

void write_file(const std::string& path, std::string_view content) {
  write_file(path, [content](const ByteSink& write) { write(content); });
}

void write_file(const std::string& path, const std::function<void(const ByteSink&)>& produce) {
  struct stat old {};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  // A device or a pipe must stay what it is, and a link must lead where it did.
  if (exists && !S_ISREG(old.st_mode)) {
    if (write_pieces(Fd(::open(path.c_str(), O_WRONLY | O_CLOEXEC)), produce)) return;
    throw cannot("write", path);
  }
  const std::string target = exists ? real_path(path) : path;
  const std::string draft = fmt::format("{}.{}.tmp", target, ::getpid());
  const auto fill = [&](const Fd& file) {
    // Not every file system has modes.
    if (file && exists) ::fchmod(file.get(), old.st_mode & 0777U);
    return write_pieces(file, produce) && ::fdatasync(file.get()) == 0;
  };
  // A file without a name leaves no litter if this process is killed. Not every file system has
  // those.
  const Fd unnamed(::open(parent_folder(target).c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
  const bool drafted =
      (fill(unnamed) && ::linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", unnamed.get()).c_str(),
                                 AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) == 0) ||
      fill(Fd(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666)));
  if (drafted && ::rename(draft.c_str(), target.c_str()) == 0) return;
  const int cause = errno;
  ::unlink(draft.c_str());
  throw cannot("write", path, cause);
}

void write_scratch_file(const std::string& path, std::string_view content) {
  write_in_place(path, O_CREAT | O_TRUNC | O_NOFOLLOW, content);
}

void append_to_file(const std::string& path, std::string_view content) {
  write_in_place(path, O_CREAT | O_APPEND, content);
}

void write_standard_output(std::string_view content) {
  if (!write_all(STDOUT_FILENO, content)) {
    throw machine_error("cannot write to standard output: " + system_message());
  }
}

void make_folders(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error && !is_folder(path)) throw cannot("create", path, error.value());
}

void require_room(const std::string& folder) {
  const std::string path = fmt::format("{}/room.{}.tmp", folder, ::getpid());
  const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file) ::unlink(path.c_str());
  constexpr off_t enough = off_t{1} << 20U;
  const int cause = file ? ::posix_fallocate(file.get(), 0, enough) : errno;
  if (cause == ENOSPC || cause == EDQUOT || cause == EROFS) throw cannot("write", folder, cause);
}

void remove_file(const std::string& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) throw cannot("remove", path);
}

uint64_t shorten_file(const std::string& path, size_t most) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (error) return 0;
  if (size > most) fs::resize_file(path, most, error);
  return size;
}

void link_or_copy(const std::string& from, const std::string& to) {
  if (::linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), AT_SYMLINK_FOLLOW) != 0)
    write_scratch_file(to, read_file(from));
}

bool path_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

bool is_folder(const std::string& path) { return type_of(path) == fs::file_type::directory; }

bool is_file(const std::string& path) { return type_of(path) == fs::file_type::regular; }

bool is_executable(const std::string& path) {
  return is_file(path) && ::access(path.c_str(), X_OK) == 0;
}

std::optional<int64_t> modification_time(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return int64_t{status.st_mtim.tv_sec} * 1'000'000'000 + status.st_mtim.tv_nsec;
}

Strings list_folder(const std::string& path) {
  Strings names;
  std::error_code error;
  for (fs::directory_iterator it(path, error), end; !error && it != end; it.increment(error)) {
    names.push_back(it->path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    errno = error.value();
    throw read_error(shown_path(path));
  }
  std::ranges::sort(names);
  return names;
}

std::set<std::string> files_in(const std::string& folder) {
  std::set<std::string> paths;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (!entry.is_symlink() && entry.is_regular_file()) paths.insert(entry.path());
  }
  return paths;
}

std::string join_path(const std::string& folder, const std::string& path) {
  return fs::path(folder) / path;
}

std::string parent_folder(const std::string& path) {
  const std::string parent = fs::path(path).parent_path();
  return parent.empty() ? "." : parent;
}

std::string normal_path(std::string_view path) { return fs::path(path).lexically_normal(); }

std::string real_path(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  const fs::path resolved = fs::weakly_canonical(absolute, error);
  std::string result = error ? absolute.lexically_normal() : resolved;
  if (result.size() > 1 && result.ends_with('/')) result.pop_back();
  return result;
}

std::string relative_path(const std::string& path, const std::string& from) {
  return fs::path(path).lexically_relative(from);
}

std::string shown_path(const std::string& path) {
  if (!path.starts_with('/')) return path;
  const std::string here = real_path(".") + "/";
  return path.starts_with(here) ? path.substr(here.size()) : path;
}

std::optional<std::string> repository_around(const std::string& path) {
  for (std::string folder = real_path(path); folder != "/" && folder != ".";
       folder = parent_folder(folder)) {
    if (path_exists(join_path(folder, ".git"))) return folder;
  }
  return std::nullopt;
}

std::optional<std::string> find_on_path(const std::string& name) {
  const char* path = std::getenv("PATH");
  for (const std::string& folder : split(path != nullptr ? path : "/usr/bin:/bin", ":")) {
    if (is_executable(join_path(folder, name))) {
      return join_path(folder.starts_with('/') ? folder : real_path(folder), name);
    }
  }
  return std::nullopt;
}

}  // namespace samegrind
