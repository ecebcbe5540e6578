#include <fmt/format.h>

#include "cli/pages/pages.h"

namespace samegrind {
namespace {

std::string roff(const std::string& text) {
  return replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
}

}  // namespace

std::string manual_section(const Subcommand& command) {
  std::string usage = command.name + " [OPTIONS]";
  std::string list;
  for (const OptionInfo& option : options_of(command)) {
    const std::string& name = option.names[0];
    if (option.is_argument()) usage += name.ends_with("...") ? " " + name : " [" + name + "]";
    list += fmt::format(".TP\n\\f{}{}\\fR{}\n\\&{}.\n", option.is_argument() ? 'I' : 'B',
                        roff(join(option.names, ", ")),
                        option.shape.empty() ? "" : " \\fI" + roff(option.shape) + "\\fR",
                        roff(option.help));
  }
  if (command.takes_command) usage += " [-- CMD...]";
  if (!command.operands.empty()) usage = command.name + " [OPTIONS] " + command.operands;
  return fmt::format(".SS \"samegrind {}\"\n{}.\n{}", roff(usage), roff(command.help), list);
}

}  // namespace samegrind
