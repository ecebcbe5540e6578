// Writes the manual page, the completions and the suite's schema, during the build. They come from
// the declarations that parse the command line and the suite, so they cannot fall behind those.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cstdio>

#include "base/escape.h"
#include "base/files.h"
#include "base/lists.h"
#include "cli/parser.h"
#include "suite/loader.h"

namespace samegrind {
namespace {

std::string roff(const std::string& text) {
  return replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
}

std::string manual_section(const Subcommand& command, const std::vector<OptionInfo>& options) {
  std::string usage = command.name + " [OPTIONS]";
  std::string list;
  for (const OptionInfo& option : options) {
    const std::string name = option.names()[0];
    if (option.is_argument()) usage += name.ends_with("...") ? " " + name : " [" + name + "]";
    list += fmt::format(".TP\n\\f{}{}\\fR{}\n\\&{}.\n", option.is_argument() ? 'I' : 'B',
                        roff(join(option.names(), ", ")),
                        option.shape.empty() ? "" : " \\fI" + roff(option.shape) + "\\fR",
                        roff(option.help));
  }
  if (command.takes_command) usage += " [-- CMD...]";
  if (!command.operands.empty()) usage = command.name + " [OPTIONS] " + command.operands;
  return fmt::format(".SS \"samegrind {}\"\n{}.\n{}", roff(usage), roff(command.help), list);
}

/// "folder", "file", or "words" for those that the option offers.
std::string_view kind_of_value(const OptionInfo& option) {
  const std::string shape = option.is_argument() ? option.names()[0] : option.shape;
  if (shape.starts_with("DIR")) return "folder";
  return is_among(shape, {"FILE", "PATH", "VALGRIND", "BINARY", "SUITE", "PROFILE..."}) ? "file"
                                                                                        : "words";
}

std::string zsh_action(const OptionInfo& option) {
  if (kind_of_value(option) == "folder") return "_files -/";
  if (kind_of_value(option) == "file") return "_files";
  // After a blank, `_arguments` adds no options of its own to the call.
  return option.values.empty() ? " " : " _samegrind_words " + join(option.values, " ");
}

/// An arm of a `case` statement in samegrind.bash, as the next is in samegrind.zsh.
std::string bash_arm(const Subcommand& command, const std::vector<OptionInfo>& options) {
  Strings names;
  std::string values;
  std::string_view argument = "words";
  for (const OptionInfo& option : options) {
    if (option.is_argument()) {
      argument = kind_of_value(option);
      continue;
    }
    names += option.names();
    if (option.shape.empty()) continue;
    values += fmt::format("        {}) kind={} words={} ;;\n", join(option.names(), " | "),
                          kind_of_value(option), shell_words({join(option.values, " ")}));
  }
  return fmt::format(
      "    {})\n      case $option in\n{}        *) kind={} options='{} --help' runs={} ;;\n"
      "      esac\n      ;;\n",
      command.name, values, argument, join(names, " "), command.takes_command ? "yes" : "");
}

std::string zsh_arm(const Subcommand& command, const std::vector<OptionInfo>& options) {
  std::string lines;
  const auto add = [&](const std::string& spec) {
    lines += "        " + shell_words({spec}) + "\n";
  };
  for (const OptionInfo& option : options) {
    const std::string help = replace_all(replace_all(option.help, "[", "\\["), "]", "\\]");
    for (const std::string& name : option.names()) {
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

void fill_in(const std::string& source, const std::string& target) {
  const auto part_for = source.ends_with(".bash")  ? bash_arm
                        : source.ends_with(".zsh") ? zsh_arm
                                                   : manual_section;
  std::string parts;
  Strings commands;
  for (const Subcommand& command : subcommands()) {
    Options given{.verb = command.name};
    parts += part_for(command, options_for(given));
    commands.push_back(command.name + ":" + command.help);
  }
  std::string text = replace_all(read_file(source), "# @COMMANDS@\n", parts);
  text = replace_all(text, "@SUMMARIES@", shell_words(commands));
  write_file(target, replace_all(text, "@VERSION@", SAMEGRIND_VERSION));
}

using Schema = nlohmann::ordered_json;

void take_definitions(Schema& schema, Schema& definitions) {
  if (!schema.is_structured()) return;
  for (Schema& part : schema) take_definitions(part, definitions);
  if (!schema.contains("definitions")) return;
  definitions.update(schema["definitions"]);
  schema.erase("definitions");
}

/// A list of words has one line, as has all else that is short.
std::string laid_out(const Schema& value, const std::string& indent) {
  constexpr size_t longest = 70;
  if (!value.is_structured() || value.empty()) return value.dump();
  const bool is_flat = value.dump().size() <= longest || (value.is_array() && value[0].is_string());
  const std::string inner = is_flat ? "" : indent + "  ";
  Strings members;
  for (const auto& member : value.items()) {
    const std::string key = value.is_object() ? Schema(member.key()).dump() + ": " : "";
    members.push_back(inner + key + laid_out(member.value(), inner));
  }
  const std::string text =
      is_flat ? join(members, ", ") : "\n" + join(members, ",\n") + "\n" + indent;
  return value.is_object() ? "{" + text + "}" : "[" + text + "]";
}

void write_schema(const std::string& target) {
  Schema schema = Schema::parse(suite_schema());
  Schema definitions = Schema::object();
  take_definitions(schema, definitions);
  schema["definitions"] = definitions;
  write_file(target, laid_out(schema, "") + "\n");
}

}  // namespace
}  // namespace samegrind

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw samegrind::input_error("usage: samegrind-pages TEMPLATE|--schema OUTPUT");
    const std::string source = argv[1];
    source == "--schema" ? samegrind::write_schema(argv[2]) : samegrind::fill_in(source, argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
