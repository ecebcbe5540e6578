#include "cli/parser.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "base/files.h"
#include "base/phrases.h"

namespace samegrind {
namespace {

std::string first_name(const std::string& names) { return names.substr(0, names.find(',')); }

void require_known_command(const std::vector<Subcommand>& commands, const Strings& words) {
  if (words.empty() || words[0].starts_with('-')) return;
  Strings names;
  for (const Subcommand& command : commands) names.push_back(command.name);
  if (std::find(names.begin(), names.end(), words[0]) != names.end()) return;
  throw input_error("unknown command " + in_quotes(words[0]) + suggestion(words[0], names));
}

}  // namespace

void Options::note(const std::string& name, const std::string& shape, const std::string& help) {
  declared_.push_back({split(name, ","), shape, help});
}

void Options::flag(const std::string& name, bool& value, const std::string& help) {
  note(name, "", help);
  app_.add_flag(name, value, help);
}

void Options::text(const std::string& name, const std::string& shape, std::string& value,
                   const std::string& help) {
  note(name, shape, help);
  app_.add_option(name, value, help)->type_name(shape);
}

void Options::each(const std::string& name, const std::string& shape,
                   const std::function<void(const std::string&)>& take, const std::string& help) {
  note(name, shape, help);
  app_.add_option_function<std::string>(name, take, help)->trigger_on_parse()->type_name(shape);
}

void Options::list(const std::string& name, const std::string& shape, Strings& values,
                   const std::string& help) {
  // Not bound to the vector: CLI11 would read the glob `[ab]` as a list.
  each(
      name, shape, [&values](const std::string& value) { values.push_back(value); }, help);
}

void Options::count(const std::string& name, unsigned& value, unsigned most,
                    const std::string& help) {
  const auto read = [&value, name, most](const std::string& text) {
    const uint64_t number = parse_number(text).value_or(0);
    if (number == 0 || number > most) {
      throw input_error(first_name(name) + ": expected a whole number from 1 to " +
                        with_commas(most) + ", found " + in_quotes(text));
    }
    value = static_cast<unsigned>(number);
  };
  each(name, "N", read, help);
}

void Options::choice(const std::string& name, const std::string& shape, std::string& value,
                     const Strings& choices, const std::string& help) {
  const auto read = [&value, name, choices](const std::string& text) {
    if (std::find(choices.begin(), choices.end(), text) == choices.end()) {
      throw input_error(name + " cannot be " + in_quotes(text) + suggestion(text, choices));
    }
    value = text;
  };
  each(name, shape, read,
       help + ": " + list_of(choices, SIZE_MAX, "or") + " (default: " + value + ")");
  offer(choices);
}

void Options::arguments(const std::string& name, Strings& values, const std::string& help) {
  note(name + "...", "", help);
  app_.add_option(name, values, help)->type_name("")->take_all();
}

void Options::footer(const std::string& text) { app_.footer(text); }

std::vector<OptionInfo> options_of(const Subcommand& command) {
  CLI::App app;
  Options options(app);
  command.declare(options, "samegrind");
  return options.declared();
}

ExitStatus dispatch(const std::vector<Subcommand>& commands, const std::string& self,
                    Strings words) {
  // What follows `--` is the user's, and no option parser gets to see it.
  const auto dashes = std::find(words.begin(), words.end(), "--");
  const bool has_dashes = dashes != words.end();
  const Strings rest(has_dashes ? dashes + 1 : dashes, words.end());
  words.erase(dashes, words.end());
  require_known_command(commands, words);

  CLI::App app("Is this profile the same every time, on every CPU, and if not, why?", "samegrind");
  app.option_defaults()->take_last();
  app.set_version_flag("--version", "samegrind " SAMEGRIND_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Exit status: 0 passed, 1 a finding at error level or a difference, 2 bad usage or input,\n3 "
      "could not finish.");
  Action action;
  bool takes_command = false;
  for (const Subcommand& command : commands) {
    Options options(*app.add_subcommand(command.name, command.help));
    if (words.empty() || words[0] != command.name) continue;
    action = command.declare(options, self);
    takes_command = command.takes_command;
  }
  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    write_standard_output(text.str());
    return ExitStatus::passed;
  } catch (const CLI::ParseError& error) {
    throw input_error(
        std::string(error.what()) + "\nSee --help." +
        (takes_command && !has_dashes ? " A command to profile comes after --." : ""));
  }
  if (takes_command && has_dashes && rest.empty()) throw input_error("no command follows --");
  if (action) return action(rest);
  std::fputs(app.help().c_str(), stderr);
  return ExitStatus::bad_input;
}

}  // namespace samegrind
