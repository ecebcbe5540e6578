#include "runner/collect.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/files.h"
#include "base/phrases.h"
#include "checks/format.h"
#include "checks/run.h"
#include "process/subreaper.h"
#include "profile/canonical.h"
#include "store/results_folder.h"

namespace samegrind {
namespace {

struct RawProfile {
  std::string path;
  bool from_child = false;
  /// What the profiler put after the process id: the number of a dump or of a thread.
  std::string suffix;
  Reading reading;
  Digest content;
  Digest layout;

  [[nodiscard]] auto order() const {
    return std::tie(from_child, reading.profile.command, suffix, content, layout);
  }
};

RawProfile read_raw(std::string path, std::string_view text) {
  RawProfile raw{.path = std::move(path), .reading = read_profile(text)};
  raw.content = content_digest(raw.reading.profile);
  raw.layout = layout_digest(text, raw.reading.profile);
  return raw;
}

std::string gather_logs(const std::string& folder, const Strings& names) {
  std::string log;
  for (const std::string& name : names) {
    // Valgrind names a core dump after its log.
    if (!name.starts_with(run_file::raw_log) || contains(name, ".core")) continue;
    constexpr size_t most = size_t{16} << 20U;
    log += read_file(join_path(folder, name), most);
    unlink(join_path(folder, name).c_str());
  }
  if (!log.empty()) write_file(join_path(folder, run_file::log), log);
  return log;
}

/// Ends the run's processes that left its group, as daemons do. Returns whether there were any.
bool end_daemons(const std::string& folder, pid_t first_process) {
  const std::string prefix = std::string(run_file::raw_log) + ".";
  bool found = false;
  for (const std::string& name : list_folder(folder)) {
    const auto pid =
        name.starts_with(prefix) ? parse_number(name.substr(prefix.size())) : std::nullopt;
    // Its id may be another process's by now, but only the run's own have its folder in their
    // words.
    if (pid && *pid != static_cast<uint64_t>(first_process))
      found |= kill_if_named(static_cast<pid_t>(*pid),
                             "--log-file=" + replace_all(folder, "%", "%%") + "/");
  }
  return found;
}

Collected collect_run(const std::string& folder, pid_t first_process) {
  const Strings names = list_folder(folder);
  const std::string prefix = std::string(run_file::raw_profile) + ".";
  std::vector<RawProfile> raws;
  std::set<std::string> processes;
  std::set<std::string> processes_with_profile;
  for (const std::string& name : names) {
    if (!name.starts_with(prefix)) continue;
    const size_t pid_end =
        std::min(name.find_first_not_of("0123456789", prefix.size()), name.size());
    const std::string pid = name.substr(prefix.size(), pid_end - prefix.size());
    const std::string path = join_path(folder, name);
    const std::string text = read_file(path);
    processes.insert(pid);
    if (text.empty()) {
      unlink(path.c_str());
      continue;
    }
    processes_with_profile.insert(pid);
    RawProfile& raw = raws.emplace_back(read_raw(path, text));
    raw.from_child = pid != std::to_string(first_process);
    raw.suffix = name.substr(pid_end);
  }
  std::sort(raws.begin(), raws.end(), [](auto& a, auto& b) { return a.order() < b.order(); });

  Collected collected{.empty_profiles = processes.size() - processes_with_profile.size(),
                      .profiler_log = gather_logs(folder, names)};
  for (const std::string& name : names) {
    // Each process opens its log as it starts, but its profile perhaps only as it ends.
    const std::string pid = name.substr(name.rfind('.') + 1);
    if (name != fmt::format("{}.{}", run_file::raw_log, pid)) continue;
    if (!processes.contains(pid)) ++collected.missing_profiles;
    collected.pid_lengths += std::to_string(pid.size());
  }
  std::sort(collected.pid_lengths.begin(), collected.pid_lengths.end());
  // The parent's differs between the attempts of a resumed run.
  collected.pid_lengths += std::to_string(std::to_string(getpid()).size());
  Hasher content;
  Hasher layout;
  for (RawProfile& raw : raws) {
    const size_t number = collected.names.size() + 1;
    collected.names.push_back(number == 1 ? run_file::profile
                                          : fmt::format("{}.{}", run_file::profile, number));
    if (std::rename(raw.path.c_str(), join_path(folder, collected.names.back()).c_str()) != 0) {
      throw machine_error(fmt::format("{}: cannot rename: {}", raw.path, system_message()));
    }
    collected.readings.push_back(std::move(raw.reading));
    content.add(to_hex(raw.content, 32));
    layout.add(to_hex(raw.layout, 32));
  }
  collected.content = content.finish();
  collected.layout = layout.finish();
  return collected;
}

/// Gigabytes of output would fill the disk. Returns how much there was.
uint64_t shorten_printed(const std::string& folder) {
  return shorten_file(join_path(folder, run_file::output), run_file::most_printed) +
         shorten_file(join_path(folder, run_file::errors), run_file::most_printed);
}

void require_files_within_limit(const std::string& folder) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  for (const std::string& name : list_folder(folder)) {
    const std::string path = join_path(folder, name);
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || static_cast<rlim_t>(status.st_size) < limit.rlim_cur)
      continue;
    throw machine_error(
        fmt::format("{}: cut short by the limit of {} bytes on a file; raise it with `ulimit -f`",
                    shown_path(path), with_commas(limit.rlim_cur)));
  }
}

/// On a full disk, a failure says nothing about the program.
void require_room_after(const Program& program, const std::string& folder) {
  require_files_within_limit(folder);
  try {
    require_room(folder);
  } catch (const Error& error) {
    const uint64_t printed = shorten_printed(folder);
    if (printed <= run_file::most_printed) throw;
    throw machine_error(
        fmt::format("{}\n{} had printed {} bytes, which need room until its run is judged.",
                    error.what(), program.name, with_commas(printed)));
  }
}

}  // namespace

CheckedRun check_collected(const std::string& folder, Ending ending, const Program& program,
                           const Strings& profiler_args, const Profiler& profiler) {
  if (ending.kind == Ending::Kind::not_started)
    throw machine_error(fmt::format("{} {}", profiler.path, describe(ending)));
  ending.left_processes |= end_daemons(folder, ending.pid);
  CheckedRun run{collect_run(folder, ending.pid)};
  const Collected& collected = run.collected;
  const bool skips_children =
      std::any_of(profiler_args.begin(), profiler_args.end(), [](const std::string& arg) {
        return arg == "--trace-children=no" || arg.starts_with("--trace-children-skip");
      });
  const Remains remains{
      ending, collected.readings,
      collected.empty_profiles + (skips_children ? 0 : collected.missing_profiles),
      collected.profiler_log, read_file_end(join_path(folder, run_file::errors), 4096)};
  run.findings = check_run(program, remains);
  for (Finding& finding : run.findings) {
    finding.profile = collected.names.empty() ? "" : collected.names[0];
    if (!program.pins.empty())
      finding.advice += " It ran with pins, which not every program bears: try without `pin`.";
  }
  // What a killed profiler leaves is no news.
  for (size_t i = 0; ending.kind == Ending::Kind::exited && i < collected.readings.size(); ++i) {
    for (Finding& finding : check_format(collected.readings[i])) {
      finding.profile = collected.names[i];
      run.findings.push_back(std::move(finding));
    }
  }
  if (!run.findings.empty()) require_room_after(program, folder);
  // How far a program had come at its time-out is a matter of luck.
  run.usable = has_usable_profiles(remains) && ending.kind != Ending::Kind::timed_out &&
               !ending.left_processes;
  if (run.usable && program.compare_stdout)
    run.output = digest_of_file(join_path(folder, run_file::output));
  if (run.usable && program.compare_stderr)
    run.errors = digest_of_file(join_path(folder, run_file::errors));
  shorten_printed(folder);
  return run;
}

}  // namespace samegrind
