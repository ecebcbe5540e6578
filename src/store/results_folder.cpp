#include "store/results_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/error.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/phrases.h"

namespace samegrind {
namespace {

constexpr std::string_view marker_text = "version: 1\n";
constexpr const char* runs_name = "runs";

bool is_real_folder(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

}  // namespace

bool run_file::is_ours(const std::string& name) {
  const std::string plain = name.substr(0, name.ends_with(compressed) ? name.rfind('.') : SIZE_MAX);
  const std::string further = std::string(profile) + ".";
  return plain == profile ||
         (plain.starts_with(further) && parse_number(plain.substr(further.size()))) ||
         name == output || name == errors || name == log || name == variation ||
         (!contains(name, "/") && (name.starts_with(raw_profile) || name.starts_with(raw_log)));
}

Strings results_paths(const std::string& folder) {
  Strings paths = {join_path(folder, results_file::marker)};
  for (const char* name : results_file::all_but_marker) paths.push_back(join_path(folder, name));
  return paths;
}

std::string why_not_results(const std::string& path) {
  const std::string marker = join_path(path, results_file::marker);
  if (!path_exists(path)) return "does not exist";
  if (!is_file(marker)) return "is no results folder of samegrind";
  if (trim(read_file(marker, 100)) != trim(marker_text)) return "holds results of another version";
  return "";
}

ResultsFolder::ResultsFolder(const std::string& path, Earlier earlier) : path_(real_path(path)) {
  if (path.empty() || is_file(path_))
    throw input_error(fmt::format("--out {}: not a folder", in_quotes(path)));
  make_folders(path_);
  lock_ = Fd(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // A file system without locks is no reason to stop.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw machine_error(
        fmt::format("{}: another samegrind is writing there; choose another --out", path));
  }
  if (!path_exists(path_of(results_file::marker))) {
    Strings names(results_file::all_but_marker.begin(), results_file::all_but_marker.end());
    names.emplace_back(runs_name);
    for (const std::string& name : names) {
      if (!path_exists(path_of(name))) continue;
      throw input_error(fmt::format(
          "{} holds \"{}\", which samegrind did not write; choose another --out", path, name));
    }
    write_file(path_of(results_file::marker), marker_text);
  } else if (const std::string why = why_not_results(path_); !why.empty()) {
    throw input_error(fmt::format("{} {}; choose another --out", path, why));
  }
  for (const std::string_view name : results_file::all_but_marker) {
    if (earlier == Earlier::remove || name != results_file::journal)
      remove_file(path_of(std::string(name)));
  }
  if (earlier == Earlier::remove) remove_runs_but({});
}

std::string ResultsFolder::run_folder(const std::string& program, const std::string& setting,
                                      unsigned repeat) {
  return fmt::format("{}/{}/{}/{}", runs_name, safe_file_name(program), safe_file_name(setting),
                     repeat);
}

std::string ResultsFolder::path_of(const std::string& relative) const {
  return join_path(path_, relative);
}

void ResultsFolder::write_report(std::string_view json) const {
  write_file(path_of(results_file::report), json);
}

void ResultsFolder::remove_run(const std::string& relative) const { remove_runs(relative, 0, {}); }

void ResultsFolder::remove_runs_but(const std::set<std::string>& kept) const {
  remove_runs(runs_name, 3, kept);
}

/// Removes the files of the runs that lie `depth` folders down, and the folders that this empties.
void ResultsFolder::remove_runs(const std::string& relative, int depth,
                                const std::set<std::string>& kept) const {
  const std::string folder = path_of(relative);
  if (kept.contains(relative) || !is_real_folder(folder)) return;
  for (const std::string& name : list_folder(folder)) {
    if (depth > 0) {
      remove_runs(join_path(relative, name), depth - 1, kept);
    } else if (run_file::is_ours(name)) {
      remove_file(join_path(folder, name));
    }
  }
  rmdir(folder.c_str());
}

}  // namespace samegrind
