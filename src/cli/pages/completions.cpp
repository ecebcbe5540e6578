#include <fmt/format.h>

#include <set>

#include "base/escape.h"
#include "cli/pages/pages.h"

namespace samegrind {
namespace {

/// "folder", "file", or "words" for those that the option offers.
std::string_view kind_of_value(const OptionInfo& option) {
  static const std::set<std::string, std::less<>> files = {"FILE",   "PATH",  "VALGRIND",
                                                           "BINARY", "SUITE", "PROFILE..."};
  const std::string& shape = option.is_argument() ? option.names[0] : option.shape;
  if (shape.starts_with("DIR")) return "folder";
  return files.contains(shape) ? "file" : "words";
}

std::string zsh_action(const OptionInfo& option) {
  if (kind_of_value(option) == "folder") return "_files -/";
  if (kind_of_value(option) == "file") return "_files";
  // After a blank, `_arguments` adds no options of its own to the call.
  return option.values.empty() ? " " : " _samegrind_words " + join(option.values, " ");
}

}  // namespace

std::string bash_arm(const Subcommand& command) {
  Strings names;
  std::string values;
  std::string_view argument = "words";
  for (const OptionInfo& option : options_of(command)) {
    if (option.is_argument()) {
      argument = kind_of_value(option);
      continue;
    }
    names.insert(names.end(), option.names.begin(), option.names.end());
    if (option.shape.empty()) continue;
    values += fmt::format("        {}) kind={} words={} ;;\n", join(option.names, " | "),
                          kind_of_value(option), shell_words({join(option.values, " ")}));
  }
  return fmt::format(
      "    {})\n      case $option in\n{}        *) kind={} options='{} --help' runs={} ;;\n"
      "      esac\n      ;;\n",
      command.name, values, argument, join(names, " "), command.takes_command ? "yes" : "");
}

std::string zsh_arm(const Subcommand& command) {
  std::string lines;
  const auto add = [&](const std::string& spec) {
    lines += "        " + shell_words({spec}) + "\n";
  };
  for (const OptionInfo& option : options_of(command)) {
    const std::string help = replace_all(replace_all(option.help, "[", "\\["), "]", "\\]");
    for (const std::string& name : option.names) {
      if (option.is_argument()) {
        add(fmt::format("{}:{}:{}", name.ends_with("...") ? "*" : ":", name, zsh_action(option)));
      } else if (option.shape.empty()) {
        add(fmt::format("{}[{}]", name, help));
      } else {
        add(fmt::format("*{}{}[{}]:{}:{}", name, name.starts_with("--") ? "=" : "+", help,
                        option.shape, zsh_action(option)));
      }
    }
  }
  return fmt::format("    {})\n      runs={}\n      specs=(\n{}      )\n      ;;\n", command.name,
                     command.takes_command ? "yes" : "", lines);
}

}  // namespace samegrind
