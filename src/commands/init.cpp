#include <fmt/format.h>

#include "base/files.h"
#include "base/phrases.h"
#include "commands/commands.h"
#include "measure/executor.h"
#include "measure/libraries.h"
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
  // This throws if it could not be run.
  const Suite suite = suite_for_command(command);
  Strings own;
  with_executor({}, [&](Executor& executor) {
    for (const std::string& library : linked_libraries(suite.programs[0], {}, executor)) {
      const std::string path =
          join_path(real_path(parent_folder(library)), std::string(file_name(library)));
      if (!is_in_project(path, suite.folder)) continue;
      const std::string relative = relative_path(path, suite.folder);
      own.push_back(contains(relative, "/") ? relative : "./" + relative);
    }
  });
  write_file(default_suite, starter_suite(command, level, own));
  write_standard_output(
      fmt::format("Wrote {}. With the program built with -g:\n"
                  "  samegrind run --update   records its golden file in golden/; commit that\n"
                  "  samegrind run            checks it\n",
                  default_suite));
  return ExitStatus::passed;
}

}  // namespace samegrind
