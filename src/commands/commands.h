// Each command throws an `Error` for what stops it, and returns the exit status otherwise.
#pragma once

#include <string>

#include "commands/common.h"

namespace samegrind {

struct RunOptions {
  CommonOptions common;
  /// How samegrind was called, for the commands that it prints.
  std::string self = "samegrind";
  /// Empty for the default, or if there is a bare command.
  std::string suite;
  Strings command;
  std::string out = "samegrind-out";
  /// 0 for the suite's.
  unsigned repeats = 0;
  Strings programs;
  Strings settings;
  std::string valgrind;
  std::string timeout;
  /// As `NAME=VALUE`.
  Strings defines;
  bool update = false;
};

struct CheckOptions {
  CommonOptions common;
  Strings paths;
  bool attribution = false;
};

struct DiffOptions {
  CommonOptions common;
  Strings paths;
  std::string event;
  std::optional<std::string> tolerance;
  bool own = false;
  Strings own_objects;
  bool all = false;
};

struct NormalizeOptions {
  Strings paths;
  std::string output;
  bool merge_parts = false;
};

struct SymbolizeOptions {
  CommonOptions common;
  std::string binary;
  /// Without any, they come from standard input.
  Strings addresses;
  Strings debug_dirs;
  Strings caches_off;
  bool return_addresses = false;
  bool demangle = false;
  bool stats = false;
  bool one_pass = false;
};

struct DoctorOptions {
  CommonOptions common;
  std::string valgrind = "valgrind";
};

constexpr const char* default_suite = "samegrind.yaml";

ExitStatus run_command(const RunOptions& options);
ExitStatus check_command(const CheckOptions& options);
ExitStatus diff_command(const DiffOptions& options);
ExitStatus normalize_command(const NormalizeOptions& options);
ExitStatus symbolize_command(const SymbolizeOptions& options);
ExitStatus init_command(const Strings& command);
ExitStatus doctor_command(const DoctorOptions& options);

}  // namespace samegrind
