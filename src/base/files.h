// Paths are plain strings throughout, which keeps <filesystem> out of the headers.
// What cannot be read is an input error; what cannot be written is a machine error.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/digest.h"
#include "base/error.h"
#include "base/text.h"

namespace samegrind {

/// Fills some of a buffer and returns how many bytes that were; 0 only at the end.
using ByteSource = std::function<size_t(char* buffer, size_t size)>;

using ByteSink = std::function<void(std::string_view piece)>;

/// For a file that cannot be read, by `errno`: the machine's fault if it has run out of something.
Error read_error(const std::string& path);

std::string read_file(const std::string& path, size_t most = SIZE_MAX);
/// Empty if it cannot be read, unless that is the machine's fault.
std::string read_file_or_nothing(const std::string& path, size_t most = SIZE_MAX);
/// The last `most` bytes.
std::string read_file_end(const std::string& path, size_t most);
/// Reads a file, or standard input for "-", piece by piece.
ByteSource open_input(const std::string& path);
std::string all_of(const ByteSource& source);
Digest digest_of_file(const std::string& path);

/// Replaces the file in one step: a reader, or a crash, sees the old content or the new. It
/// keeps its mode and the links to it; a device or a pipe is simply written to.
void write_file(const std::string& path, std::string_view content);
/// The same for content that comes piece by piece. `produce` may be called a second time.
void write_file(const std::string& path, const std::function<void(const ByteSink&)>& produce);
/// Without that care, and so without waiting for the disk.
void write_scratch_file(const std::string& path, std::string_view content);
void append_to_file(const std::string& path, std::string_view content);
void write_standard_output(std::string_view content);
/// Returns false, with `errno` set, if not all could be written.
bool write_all(int fd, std::string_view content);
void make_folders(const std::string& path);
/// Throws a machine error if the folder's disk is full, or nearly.
void require_room(const std::string& folder);
/// It need not exist.
void remove_file(const std::string& path);
/// Drops what lies past `most` bytes. Returns the size before that.
uint64_t shorten_file(const std::string& path, size_t most);
/// As a further name of the same file where the file system allows that. `to` must not exist.
void link_or_copy(const std::string& from, const std::string& to);

bool path_exists(const std::string& path);
bool is_folder(const std::string& path);
bool is_file(const std::string& path);
bool is_executable(const std::string& path);

/// In nanoseconds; nothing if the file does not exist.
std::optional<int64_t> modification_time(const std::string& path);

/// The names in a folder, sorted; none if the folder does not exist.
Strings list_folder(const std::string& path);
/// The paths of all regular files below a folder, without links.
std::set<std::string> files_in(const std::string& folder);

/// `path` as seen from `folder`; an absolute path stays as it is.
std::string join_path(const std::string& folder, const std::string& path);
/// The folder that holds `path`: "." for a bare name.
std::string parent_folder(const std::string& path);
/// Without `.`, `..` and doubled slashes, by spelling alone.
std::string normal_path(std::string_view path);
/// Absolute, with links resolved as far as the path exists.
std::string real_path(const std::string& path);
/// The way from the folder `from` to `path`, by spelling alone; both are absolute.
std::string relative_path(const std::string& path, const std::string& from);
/// For messages: relative to the current folder if it lies inside, otherwise absolute.
std::string shown_path(const std::string& path);

/// The root of the git repository that holds the path.
std::optional<std::string> repository_around(const std::string& path);

/// The absolute path of a command on the caller's PATH.
std::optional<std::string> find_on_path(const std::string& name);

}  // namespace samegrind
