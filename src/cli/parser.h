// The commands and their options, as data. Only parser.cpp pays for CLI11's header.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "cli/commands/commands.h"

namespace samegrind {

/// An option or an argument.
struct OptionInfo {
  /// Is called each time that the option is given.
  using Taker = std::function<void(const std::string&)>;

  /// "-j,--jobs", or an argument's name.
  std::string name;
  /// Stands for the value in the help; empty for a flag.
  std::string shape;
  /// A flag, a value of which the last counts, all the arguments, or a function.
  std::variant<bool*, std::string*, Strings*, Taker> target;
  std::string help;
  /// What a shell can offer for the value.
  Strings values;

  [[nodiscard]] bool is_argument() const { return !name.starts_with('-'); }
  /// As the manual page has them: "-j" and "--jobs", or "DIR...".
  [[nodiscard]] Strings names() const {
    return split(std::holds_alternative<Strings*>(target) ? name + "..." : name, ",");
  }
};

struct Subcommand {
  std::string name;
  std::string help;
  ExitStatus (*act)(const Options&);
  /// Whether what follows `--` is a command to profile.
  bool takes_command = false;
  /// For the manual page, where the declared arguments do not tell it.
  std::string operands;
};

/// In the order of the help.
std::vector<Subcommand> subcommands();

/// Those of the command `o.verb`, bound to `o`, which also gets their defaults.
std::vector<OptionInfo> options_for(Options& o);

ExitStatus dispatch(const std::string& self, Strings words);

}  // namespace samegrind
