#include "cli/parser.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "base/files.h"
#include "base/lists.h"
#include "base/phrases.h"

namespace samegrind {
namespace {

void add_option(const OptionInfo& option, CLI::App& app) {
  const auto& [name, shape, target, help, values] = option;
  if (bool* const* flag = std::get_if<bool*>(&target)) {
    app.add_flag(name, **flag, help);
  } else if (std::string* const* text = std::get_if<std::string*>(&target)) {
    app.add_option(name, **text, help)->type_name(shape);
  } else if (Strings* const* arguments = std::get_if<Strings*>(&target)) {
    app.add_option(name, **arguments, help)->type_name("")->take_all();
  } else {
    const auto& take = std::get<OptionInfo::Taker>(target);
    app.add_option_function<std::string>(name, take, help)->trigger_on_parse()->type_name(shape);
  }
}

}  // namespace

ExitStatus dispatch(const std::string& self, Strings words) {
  // What follows `--` is the user's, and no option parser gets to see it.
  const auto dashes = std::ranges::find(words, "--");
  const bool has_dashes = dashes != words.end();
  const Strings rest(has_dashes ? dashes + 1 : dashes, words.end());
  words.erase(dashes, words.end());
  const std::vector<Subcommand> commands = subcommands();
  const Strings names = strings_of(commands, &Subcommand::name);
  Options given{self, words.empty() ? "" : words[0]};
  if (!words.empty() && !given.verb.starts_with('-') && !is_among(given.verb, names))
    throw input_error("unknown command " + in_quotes(given.verb) + suggestion(given.verb, names));

  CLI::App app("Is this profile the same every time, on every CPU, and if not, why?", "samegrind");
  app.option_defaults()->take_last();
  app.set_version_flag("--version", "samegrind " SAMEGRIND_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Exit status: 0 passed, 1 a finding at error level or a difference, 2 bad usage or input,\n3 "
      "could not finish.");
  Subcommand chosen{};
  for (const Subcommand& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.help);
    if (command.name != given.verb) continue;
    chosen = command;
    for (const OptionInfo& option : options_for(given)) {
      add_option(option, parser);
      if (option.name == "SUITE")
        parser.footer("For one command without a suite: samegrind " + given.verb +
                      " [OPTIONS] -- CMD...");
    }
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    write_standard_output(text.str());
    return ExitStatus::passed;
  } catch (const CLI::ParseError& error) {
    throw input_error(
        std::string(error.what()) + "\nSee --help." +
        (chosen.takes_command && !has_dashes ? " A command to profile comes after --." : ""));
  }
  if (chosen.takes_command && has_dashes && rest.empty())
    throw input_error("no command follows --");
  (chosen.takes_command ? given.command : given.arguments) += rest;
  if (chosen.act != nullptr) return chosen.act(given);
  std::fputs(app.help().c_str(), stderr);
  return ExitStatus::bad_input;
}

}  // namespace samegrind
