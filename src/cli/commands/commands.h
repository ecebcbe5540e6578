// Each command throws an `Error` for what stops it, and returns the exit status otherwise.
#pragma once

#include <optional>
#include <string>

#include "cli/commands/common.h"
#include "cli/commands/suite_input.h"

namespace samegrind {

struct RunOptions {
  SuiteOptions input;
  bool update = false;
  bool resume = false;
  bool verbose = false;
  std::optional<std::string> shard;
  /// Empty for the suite's.
  std::string keep;
  bool compress = false;
  std::optional<std::string> against;
  std::optional<std::string> baseline;
};

struct MergeOptions {
  CommonOptions common;
  Strings folders;
  std::string out = "samegrind-out";
};

struct ReportOptions {
  CommonOptions common;
  std::string folder = "samegrind-out";
  std::string history;
  /// Empty for those that the results have.
  std::string date;
  std::string commit;
};

struct HuntOptions {
  SuiteOptions input;
  /// 0 for no budget.
  unsigned runs = 0;
  std::string time;
  bool whole_process = false;
  std::string function;
  std::string vary;
};

struct CompareOptions {
  SuiteOptions input;
  std::string base;
  std::string head;
  unsigned rounds = 6;
  bool no_timing = false;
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
  Strings tolerances;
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

ExitStatus run_command(const RunOptions& options);
ExitStatus merge_command(const MergeOptions& options);
ExitStatus report_command(const ReportOptions& options);
ExitStatus hunt_command(const HuntOptions& options);
ExitStatus compare_command(const CompareOptions& options);
ExitStatus check_command(const CheckOptions& options);
ExitStatus diff_command(const DiffOptions& options);
ExitStatus normalize_command(const NormalizeOptions& options);
ExitStatus symbolize_command(const SymbolizeOptions& options);
ExitStatus init_command(const Strings& command, const std::string& level,
                        const CommonOptions& options);
ExitStatus doctor_command(const DoctorOptions& options);

}  // namespace samegrind
