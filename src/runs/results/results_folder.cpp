#include "runs/results/results_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/phrases.h"
#include "engine/job.h"

namespace samegrind {
namespace {

constexpr std::string_view marker_text = "version: 1\n";
constexpr const char* runs_name = "runs";

bool is_real_folder(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

}  // namespace

Strings results_paths(const std::string& folder) {
  Strings paths = {join_path(folder, results_file::marker),
                   join_path(folder, results_file::folders)};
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
  const bool is_new = !path_exists(path_);
  make_folders(path_);
  // Results under another name may be meant for a commit.
  if (is_new && contains(path_ + "/", "/samegrind-out/")) write_file(path_of(".gitignore"), "*\n");
  lock_ = Fd(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // A file system without locks is no reason to stop.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw machine_error(
        fmt::format("{}: another samegrind is writing there; choose another --out", path));
  }
  if (!path_exists(path_of(results_file::marker))) {
    Strings names(results_file::all_but_marker.begin(), results_file::all_but_marker.end());
    names.insert(names.end(), {runs_name, results_file::folders});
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
  find_runs(runs_name, 3, made_);
  // An artifact comes without the list.
  if (is_file(path_of(results_file::folders))) {
    const Strings lines = split(read_file(path_of(results_file::folders)), "\n");
    const std::set<std::string> listed(lines.begin(), lines.end());
    std::erase_if(made_, [&](const std::string& run) { return !listed.contains(run); });
  }
  earlier == Earlier::remove ? remove_runs_but({}) : store_list();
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

std::string ResultsFolder::make_run(const std::string& relative) const {
  std::string folder = path_of(relative);
  const std::lock_guard lock(mutex_);
  if (!made_.contains(relative)) {
    const Strings names = is_folder(folder) ? list_folder(folder) : Strings();
    if (real_path(folder) != folder || std::ranges::any_of(names, run_file::is_ours)) {
      throw input_error(
          fmt::format("{} lies behind a link or holds files that samegrind did not write; move it, "
                      "or choose another --out",
                      folder));
    }
    append_to_file(path_of(results_file::folders), relative + "\n");
    made_.insert(relative);
  }
  make_folders(folder);
  return folder;
}

void ResultsFolder::remove_run(const std::string& relative) const {
  const std::string folder = path_of(relative);
  if (!is_real_folder(folder)) return;
  for (const std::string& name : list_folder(folder)) {
    if (run_file::is_ours(name)) remove_file(join_path(folder, name));
  }
  // Not while another run's folder is being made in those above.
  const std::lock_guard lock(mutex_);
  for (std::string empty = folder; empty != path_ && rmdir(empty.c_str()) == 0;)
    empty = parent_folder(empty);
}

void ResultsFolder::remove_runs_but(const std::set<std::string>& kept) const {
  const std::lock_guard lock(mutex_);
  std::erase_if(made_, [&](const std::string& run) {
    if (!kept.contains(run)) remove_run(run);
    return !kept.contains(run);
  });
  store_list();
}

/// The folders that lie `depth` down. It follows no link.
void ResultsFolder::find_runs(const std::string& relative, int depth,
                              std::set<std::string>& found) const {
  if (!is_real_folder(path_of(relative))) return;
  if (depth == 0) {
    found.insert(relative);
    return;
  }
  for (const std::string& name : list_folder(path_of(relative)))
    find_runs(join_path(relative, name), depth - 1, found);
}

void ResultsFolder::store_list() const {
  std::string text;
  for (const std::string& run : made_) text.append(run).append("\n");
  write_file(path_of(results_file::folders), text);
}

}  // namespace samegrind
