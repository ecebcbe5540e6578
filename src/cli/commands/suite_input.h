// What `run`, `hunt` and `compare` share: the suite or bare command, and the choice from it.
#pragma once

#include <string>

#include "cli/commands/common.h"
#include "model/suite.h"
#include "suite/loader.h"
#include "suite/selection.h"

namespace samegrind {

struct SuiteOptions {
  CommonOptions common;
  /// How samegrind was called, for the commands that it prints.
  std::string self = "samegrind";
  /// Empty for the default, or if there is a bare command.
  std::string suite;
  Strings command;
  std::string out;
  /// 0 for the suite's.
  unsigned repeats = 0;
  Strings programs;
  Strings measurements;
  Strings settings;
  std::string valgrind;
  std::string timeout;
  /// As `NAME=VALUE`.
  Strings defines;
};

Variables defines_of(const SuiteOptions& options);

/// With what the options override. `verb` is the command's name.
Suite suite_of(const SuiteOptions& options, std::string_view verb);

/// The command line that does the same work again, but for the choice of programs and settings.
Invocation invocation_of(const SuiteOptions& options, const Suite& suite, const std::string& verb);

}  // namespace samegrind
