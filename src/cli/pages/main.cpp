// Fills in one of the templates of this folder, during the build: samegrind-pages TEMPLATE OUTPUT
#include <cstdio>

#include "base/escape.h"
#include "base/files.h"
#include "cli/pages/pages.h"
#include "cli/subcommands.h"

namespace samegrind {
namespace {

void fill_in(const std::string& source, const std::string& target) {
  const auto part_for = source.ends_with(".bash")  ? bash_arm
                        : source.ends_with(".zsh") ? zsh_arm
                                                   : manual_section;
  std::string parts;
  Strings commands;
  for (const Subcommand& command : subcommands()) {
    parts += part_for(command);
    commands.push_back(command.name + ":" + command.help);
  }
  std::string text = replace_all(read_file(source), "# @COMMANDS@\n", parts);
  text = replace_all(text, "@SUMMARIES@", shell_words(commands));
  write_file(target, replace_all(text, "@VERSION@", SAMEGRIND_VERSION));
}

}  // namespace
}  // namespace samegrind

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw samegrind::input_error("usage: samegrind-pages TEMPLATE OUTPUT");
    samegrind::fill_in(argv[1], argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
