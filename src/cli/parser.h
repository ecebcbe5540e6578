// CLI11 behind the few kinds of option that we have, so that one file pays for its header.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace CLI {
class App;
}

namespace samegrind {

/// An option or argument, as the manual page and the completions need it.
struct OptionInfo {
  /// "-j" and "--jobs", or an argument's name.
  Strings names;
  /// Empty for a flag.
  std::string shape;
  std::string help;
  /// What a shell can offer for the value.
  Strings values;

  [[nodiscard]] bool is_argument() const { return !names[0].starts_with('-'); }
};

/// Declares the options of one command. `shape` stands for the value in the help.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  void flag(const std::string& name, bool& value, const std::string& help);
  void text(const std::string& name, const std::string& shape, std::string& value,
            const std::string& help);
  /// `take` is called each time that the option is given.
  void each(const std::string& name, const std::string& shape,
            const std::function<void(const std::string&)>& take, const std::string& help);
  void list(const std::string& name, const std::string& shape, Strings& values,
            const std::string& help);
  void count(const std::string& name, unsigned& value, unsigned most, const std::string& help);
  void choice(const std::string& name, const std::string& shape, std::string& value,
              const Strings& choices, const std::string& help);
  void arguments(const std::string& name, Strings& values, const std::string& help);
  void footer(const std::string& text);

  /// Names the usual values of the option that was declared last.
  void offer(Strings values) { declared_.back().values = std::move(values); }

  [[nodiscard]] const std::vector<OptionInfo>& declared() const { return declared_; }

 private:
  void note(const std::string& name, const std::string& shape, const std::string& help);

  CLI::App& app_;
  std::vector<OptionInfo> declared_;
};

/// Does the command's work, given the words after `--`.
using Action = std::function<ExitStatus(const Strings& rest)>;

struct Subcommand {
  std::string name;
  std::string help;
  /// `self` is how samegrind was called.
  Action (*declare)(Options& options, const std::string& self);
  /// Whether what follows `--` is a command to profile.
  bool takes_command = false;
  /// For the manual page, where the declared arguments do not tell it.
  std::string operands;
};

std::vector<OptionInfo> options_of(const Subcommand& command);

ExitStatus dispatch(const std::vector<Subcommand>& commands, const std::string& self,
                    Strings words);

}  // namespace samegrind
