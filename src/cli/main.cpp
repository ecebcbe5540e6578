// Options and exit status, nothing else.
#include <CLI/CLI.hpp>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "base/phrases.h"
#include "commands/commands.h"
#include "process/interrupt.h"

namespace samegrind {
namespace {

/// An option that may be given several times, with one value each.
void add_repeatable(CLI::App& app, const std::string& name, const std::string& shape,
                    Strings& values, const std::string& help) {
  // Not bound to the vector: CLI11 would read the glob `[ab]` as a list.
  app.add_option_function<std::string>(
         name, [&values](const std::string& value) { values.push_back(value); }, help)
      ->trigger_on_parse()
      ->type_name(shape);
}

void add_count(CLI::App& app, const std::string& name, unsigned& count, unsigned most,
               const std::string& help) {
  const auto read = [&count, name, most](const std::string& text) {
    const uint64_t number = parse_number(text).value_or(0);
    if (number == 0 || number > most) {
      throw input_error(name.substr(0, name.find(',')) + ": expected a whole number from 1 to " +
                        with_commas(most) + ", found " + in_quotes(text));
    }
    count = static_cast<unsigned>(number);
  };
  app.add_option_function<std::string>(name, read, help)->type_name("N");
}

void add_output_options(CLI::App& app, CommonOptions& options) {
  add_count(app, "-j,--jobs", options.jobs, 4096,
            "How much to do at a time (default: one for each core)");
  const auto read_format = [&options](const std::string& text) {
    const Strings formats = {"text", "json"};
    if (std::find(formats.begin(), formats.end(), text) == formats.end()) {
      throw input_error("--format cannot be " + in_quotes(text) + suggestion(text, formats));
    }
    options.format = text;
  };
  app.add_option_function<std::string>("--format", read_format,
                                       "What to print: text (default) or json")
      ->type_name("FORMAT");
}

void add_check_options(CLI::App& app, CommonOptions& options) {
  add_output_options(app, options);
  add_repeatable(app, "--check", "NAME=LEVEL", options.checks,
                 "Set a check or a group to error, warn or off");
  app.add_flag("--strict", options.strict, "Make every warning an error");
}

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App& run =
      *app.add_subcommand("run", "Profile a suite, or the command after --, and check it");
  run.add_option("SUITE", options.suite, "The suite file (default: samegrind.yaml)")->type_name("");
  add_check_options(run, options.common);
  run.add_option("--out", options.out,
                 "Keep profiles and report.json here (default: samegrind-out)")
      ->type_name("DIR");
  add_count(run, "--repeats", options.repeats, most_runs,
            "Runs of each program under each setting");
  run.add_option("--timeout", options.timeout, "For each run, such as 90s or 10m")
      ->type_name("TIME");
  add_repeatable(run, "--program", "GLOB", options.programs, "Run only these programs");
  add_repeatable(run, "--setting", "GLOB", options.settings, "Run only these settings");
  run.add_option("--valgrind", options.valgrind, "Use this profiler")->type_name("PATH");
  add_repeatable(run, "--define", "NAME=VALUE", options.defines, "Set a variable of the suite");
  run.add_flag("--update", options.update, "Write the golden files");
  run.footer("To profile one command without a suite: samegrind run [OPTIONS] -- CMD...");
  return &run;
}

CLI::App* add_check(CLI::App& app, CheckOptions& options) {
  CLI::App& check =
      *app.add_subcommand("check", "Check the format and contiguity of existing profiles");
  check.add_option("PROFILE", options.paths, "Files, folders, or - for standard input")
      ->type_name("");
  add_check_options(check, options.common);
  check.add_flag("--attribution", options.attribution,
                 "Also hold each address against the ELF and DWARF of its binary");
  return &check;
}

CLI::App* add_symbolize(CLI::App& app, SymbolizeOptions& options) {
  CLI::App& symbolize =
      *app.add_subcommand("symbolize", "Give the function, line and inlined calls of addresses");
  symbolize.add_option("ADDR", options.addresses, "In hexadecimal (default: from standard input)")
      ->type_name("")
      ->take_all();
  symbolize.add_option("-e,--exe", options.binary, "The executable or shared library")
      ->type_name("BINARY")
      ->required();
  add_output_options(symbolize, options.common);
  symbolize.add_flag("-C,--demangle", options.demangle, "Demangle C++ and Rust names");
  symbolize.add_flag("--return-addresses", options.return_addresses,
                     "Look up the byte before each address");
  add_repeatable(symbolize, "--debug-dir", "DIR", options.debug_dirs,
                 "Look for debug files here, before /usr/lib/debug");
  symbolize.add_flag("--one-pass", options.one_pass,
                     "Keep nothing, so that memory stays flat; for ascending addresses");
  symbolize.add_flag("--stats", options.stats,
                     "Say on standard error what was loaded, and how the caches did");
  add_repeatable(symbolize, "--no-cache", "NAME", options.caches_off,
                 "Turn off span, file, inline-skip or stack");
  symbolize.add_flag("-a,-f,-i")->description("Always on; accepted as addr2line takes them");
  return &symbolize;
}

CLI::App* add_doctor(CLI::App& app, DoctorOptions& options) {
  CLI::App& doctor = *app.add_subcommand(
      "doctor", "Say what this machine can run, and which settings take effect");
  add_output_options(doctor, options.common);
  doctor.add_option("--valgrind", options.valgrind, "Use this profiler")->type_name("PATH");
  return &doctor;
}

void require_known_command(CLI::App& app, const Strings& words) {
  if (words.empty() || words[0].starts_with('-')) return;
  Strings names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (std::find(names.begin(), names.end(), words[0]) != names.end()) return;
  throw input_error("unknown command " + in_quotes(words[0]) + suggestion(words[0], names));
}

ExitStatus dispatch(const std::string& self, Strings words) {
  // What follows `--` is the user's, and no option parser gets to see it.
  const auto dashes = std::find(words.begin(), words.end(), "--");
  const bool has_dashes = dashes != words.end();
  const Strings rest(has_dashes ? dashes + 1 : dashes, words.end());
  words.erase(dashes, words.end());

  CLI::App app("Is this profile the same every time, on every CPU, and if not, why?", "samegrind");
  app.option_defaults()->take_last();
  app.set_version_flag("--version", "samegrind " SAMEGRIND_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Exit status: 0 passed, 1 a finding at error level, 2 bad usage or input, 3 could not "
      "finish.");
  RunOptions run_options{.self = self, .command = rest};
  CheckOptions check_options;
  SymbolizeOptions symbolize_options;
  DoctorOptions doctor_options;
  const CLI::App* run = add_run(app, run_options);
  const CLI::App* check = add_check(app, check_options);
  const CLI::App* symbolize = add_symbolize(app, symbolize_options);
  const CLI::App* init =
      app.add_subcommand("init", "Write a starter suite for the command after --");
  const CLI::App* doctor = add_doctor(app, doctor_options);

  require_known_command(app, words);
  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::passed;
  } catch (const CLI::ParseError& error) {
    const bool takes_command = run->parsed() || init->parsed();
    throw input_error(
        std::string(error.what()) + "\nSee --help." +
        (takes_command && !has_dashes ? " A command to profile comes after --." : ""));
  }

  if (run->parsed()) {
    if (has_dashes && rest.empty()) throw input_error("no command follows --");
    return run_command(run_options);
  }
  if (check->parsed()) {
    check_options.paths.insert(check_options.paths.end(), rest.begin(), rest.end());
    if (check_options.paths.empty()) throw input_error("check needs a profile, a folder, or -");
    return check_command(check_options);
  }
  if (symbolize->parsed()) {
    symbolize_options.addresses.insert(symbolize_options.addresses.end(), rest.begin(), rest.end());
    return symbolize_command(symbolize_options);
  }
  if (init->parsed()) return init_command(rest);
  if (doctor->parsed()) return doctor_command(doctor_options);
  std::fputs(app.help().c_str(), stderr);
  return ExitStatus::bad_input;
}

ExitStatus run_guarded(int argc, char** argv) {
  try {
    return dispatch(argv[0], Strings(argv + 1, argv + argc));
  } catch (const Error& error) {
    print_diagnostic(error.what());
    return error.status();
  } catch (const std::bad_alloc&) {
    print_diagnostic("out of memory");
  } catch (const std::exception& error) {
    print_diagnostic(error.what());
  }
  return ExitStatus::unfinished;
}

}  // namespace
}  // namespace samegrind

int main(int argc, char** argv) {
  // A closed pipe is then an error like any other, and the children still get stopped.
  std::signal(SIGPIPE, SIG_IGN);
  const auto status = static_cast<int>(samegrind::run_guarded(argc, argv));
  const int signal = samegrind::interrupt_signal();
  return signal != 0 ? 128 + signal : status;
}
