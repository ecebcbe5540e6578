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

constexpr const char* marker_name = "samegrind-results";
constexpr std::string_view marker_text = "version: 1\n";
constexpr const char* report_name = "report.json";
constexpr const char* runs_name = "runs";

bool is_run_file(const std::string& name) {
  const std::string further = std::string(run_file::profile) + ".";
  return name == run_file::profile || name == run_file::output || name == run_file::errors ||
         name == run_file::log || name == run_file::variation ||
         name.starts_with(run_file::raw_profile) || name.starts_with(run_file::raw_log) ||
         (name.starts_with(further) && parse_number(name.substr(further.size())));
}

bool is_real_folder(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

void remove_file(const std::string& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) {
    throw machine_error(fmt::format("{}: cannot remove: {}", shown_path(path), system_message()));
  }
}

/// Removes the files of the runs that lie `depth` folders down, and the folders that this empties.
void remove_runs(const std::string& folder, int depth) {
  if (!is_real_folder(folder)) return;
  for (const std::string& name : list_folder(folder)) {
    if (depth > 0) {
      remove_runs(join_path(folder, name), depth - 1);
    } else if (is_run_file(name)) {
      remove_file(join_path(folder, name));
    }
  }
  rmdir(folder.c_str());
}

}  // namespace

ResultsFolder::ResultsFolder(const std::string& path) : path_(real_path(path)) {
  if (path.empty() || is_file(path_))
    throw input_error(fmt::format("--out {}: not a folder", in_quotes(path)));
  make_folders(path_);
  lock_ = Fd(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // A file system without locks is no reason to stop.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw machine_error(
        fmt::format("{}: another samegrind is writing there; choose another --out", path));
  }
  const std::string marker = path_of(marker_name);
  if (!path_exists(marker)) {
    for (const char* name : {report_name, patch_name, runs_name}) {
      if (!path_exists(path_of(name))) continue;
      throw input_error(fmt::format(
          "{} holds \"{}\", which samegrind did not write; choose another --out", path, name));
    }
    write_file(marker, marker_text);
  } else if (trim(read_file(marker)) != trim(marker_text)) {
    throw input_error(
        fmt::format("{} holds results of another version; choose another --out", path));
  }
  remove_file(path_of(report_name));
  remove_file(path_of(patch_name));
  remove_runs(path_of(runs_name), 3);
}

std::string ResultsFolder::run_folder(const std::string& program, const std::string& setting,
                                      unsigned repeat) {
  return fmt::format("{}/{}/{}/{}", runs_name, safe_file_name(program), safe_file_name(setting),
                     repeat);
}

std::string ResultsFolder::path_of(const std::string& relative) const {
  return join_path(path_, relative);
}

void ResultsFolder::remove_run(const std::string& relative) const {
  remove_runs(path_of(relative), 0);
}

void ResultsFolder::write_report(std::string_view json) const {
  write_file(path_of(report_name), json);
}

}  // namespace samegrind
