#include <fmt/format.h>

#include "base/files.h"
#include "commands/commands.h"
#include "suite/loader.h"
#include "suite/starter.h"

namespace samegrind {

ExitStatus init_command(const Strings& command, const std::string& level) {
  if (command.empty())
    throw input_error("init needs the command to profile: samegrind init -- CMD...");
  if (path_exists(default_suite)) {
    throw input_error(
        fmt::format("{} exists already; add the program to it, or move it away", default_suite));
  }
  suite_for_command(command);  // Throws if it could not be run.
  write_file(default_suite, starter_suite(command, level));
  write_standard_output(
      fmt::format("Wrote {}. With the program built with -g:\n"
                  "  samegrind run --update   records its golden file in golden/; commit that\n"
                  "  samegrind run            checks it\n",
                  default_suite));
  return ExitStatus::passed;
}

}  // namespace samegrind
