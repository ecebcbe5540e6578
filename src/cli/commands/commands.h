#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "base/text.h"

namespace samegrind {

/// The command line, as the user wrote it. cli/subcommands.cpp says what each option means, and
/// which commands take it. A text or a number that was not given is empty or 0.
struct Options {
  /// How samegrind was called, for the commands that it prints, and the command's name.
  std::string self;
  std::string verb;
  /// What follows `--`, if that is a command to profile.
  Strings command;
  /// Profiles, results folders or addresses, with those after `--`.
  Strings arguments;
  /// The results folder.
  std::string out = "samegrind-out";
  unsigned jobs = 0;
  bool strict = false;
  std::string cache;
  std::string format = "text";
  Strings reports;
  Strings checks;

  // Of the commands that run a suite.
  std::string suite;
  Strings programs;
  Strings measurements;
  Strings settings;
  Strings defines;
  unsigned repeats = 0;
  std::string valgrind;
  std::string engine;
  std::string timeout;

  // Of `run`.
  bool update = false;
  bool resume = false;
  bool verbose = false;
  bool compress = false;
  std::optional<std::string> shard;
  std::string keep;
  std::optional<std::string> against;
  std::optional<std::string> baseline;

  // Of `report`.
  std::string history;
  std::string date;
  std::string commit;

  // Of `hunt`.
  unsigned runs = 0;
  bool whole_process = false;
  bool races = false;
  bool gdb = false;
  std::string time;
  std::string function;
  std::string vary;
  std::string seed;
  std::optional<std::string> schedule;

  // Of `compare`.
  std::string base;
  std::string head;
  unsigned rounds = 6;
  bool no_timing = false;

  // Of `check`, `diff` and `normalize`.
  bool attribution = false;
  bool own = false;
  bool all = false;
  std::string event;
  Strings tolerances;
  Strings own_objects;
  std::string output;
  bool merge_parts = false;

  // Of `symbolize`.
  std::string binary;
  Strings debug_dirs;
  Strings caches_off;
  bool return_addresses = false;
  bool demangle = false;
  bool stats = false;
  bool one_pass = false;
  bool ignored = false;

  // Of `init`.
  std::string level = "total";
  std::string build_folder;
  Strings env;
};

// Each throws an `Error` for what stops it, and returns the exit status otherwise.
ExitStatus run_command(const Options& options);
ExitStatus merge_command(const Options& options);
ExitStatus report_command(const Options& options);
ExitStatus hunt_command(const Options& options);
ExitStatus compare_command(const Options& options);
ExitStatus check_command(const Options& options);
ExitStatus diff_command(const Options& options);
ExitStatus normalize_command(const Options& options);
ExitStatus symbolize_command(const Options& options);
ExitStatus init_command(const Options& options);
ExitStatus doctor_command(const Options& options);

}  // namespace samegrind
