// The table of commands, and that of their options.
#include <fmt/format.h>

#include "base/phrases.h"
#include "base/process/supervisor.h"
#include "cli/commands/common.h"
#include "cli/parser.h"
#include "model/suite.h"
#include "model/variation.h"

namespace samegrind {
namespace {

// Not bound to the vector: CLI11 would read the glob `[ab]` as a list.
OptionInfo::Taker added_to(Strings& values) {
  return [&values](const std::string& value) { values.push_back(value); };
}

/// For an option whose empty value differs from none.
OptionInfo::Taker kept_in(std::optional<std::string>& value) {
  return [&value](const std::string& text) { value = text; };
}

OptionInfo count(const std::string& name, unsigned& value, unsigned most, const std::string& help) {
  const auto read = [&value, name, most](const std::string& text) {
    const uint64_t number = parse_number(text).value_or(0);
    if (number == 0 || number > most)
      throw input_error(fmt::format("{}: expected a whole number from 1 to {}, found {}",
                                    split(name, ",")[0], with_commas(most), in_quotes(text)));
    value = static_cast<unsigned>(number);
  };
  return {name, "N", read, help};
}

OptionInfo choice(const std::string& name, const std::string& shape, std::string& value,
                  const Strings& choices, std::string help) {
  const auto read = [&value, name, choices](const std::string& text) {
    if (!is_among(text, choices))
      throw input_error(name + " cannot be " + in_quotes(text) + suggestion(text, choices));
    value = text;
  };
  help += fmt::format(": {} (default: {})", list_of(choices, SIZE_MAX, "or"), value);
  return {name, shape, read, help, choices};
}

/// Each name with each ending, for a shell to offer.
Strings completed(const Strings& names, const Strings& endings) {
  Strings words;
  for (const std::string& name : names) {
    for (const std::string& ending : endings) words.push_back(name + ending);
  }
  return words;
}

}  // namespace

std::vector<OptionInfo> options_for(Options& o) {
  if (o.verb == "hunt" || o.verb == "compare") o.out += "/" + o.verb;
  if (o.verb == "doctor") o.valgrind = "valgrind";
  std::vector<OptionInfo> options;
  const auto add = [&](std::string_view verbs, std::initializer_list<OptionInfo> rows) {
    if (is_among(o.verb, split(verbs, " "))) options.insert(options.end(), rows);
  };
  const OptionInfo cache = {"--cache", "DIR", &o.cache,
                            "The cache's folder (default: samegrind in your cache folder)"};
  const bool reports = is_among(o.verb, {"run", "merge", "report", "check"});
  const Strings caches = {"span", "stack", "disk"};

  // In the order of the help: what a command works on, what many commands share, and the rest.
  add("compare", {{"--base", "VALGRIND", &o.base, "The profiler before the change (required)"},
                  {"--head", "VALGRIND", &o.head, "The profiler after it (required)"}});
  add("run hunt compare",
      {{"SUITE", "", &o.suite, "The suite file (default: samegrind.yaml)"},
       {"--out", "DIR", &o.out, "Keep profiles and report.json here (default: " + o.out + ")"},
       {"--timeout", "TIME", &o.timeout, "The time limit of each run, such as 90s or 10m"},
       {"--program", "GLOB", added_to(o.programs), "Run only the programs that match"},
       {"--measurement", "GLOB", added_to(o.measurements),
        "Run only the cases or regions that match"},
       {"--setting", "GLOB", added_to(o.settings), "Run only the settings that match"},
       {"--define", "NAME=VALUE", added_to(o.defines), "Set a variable of the suite"},
       cache});
  add("merge", {{"DIR", "", &o.arguments, "The results folder of each shard"},
                {"--out", "DIR", &o.out, "Keep the joined results here (default: samegrind-out)"}});
  add("report", {{"DIR", "", &o.out, "A results folder (default: samegrind-out)"}});
  add("check", {{"PROFILE", "", &o.arguments, "Files, folders, or - for standard input"}});
  add("diff",
      {{"PROFILE", "", &o.arguments, "The one before and the one after; - is standard input"}});
  add("normalize", {{"PROFILE", "", &o.arguments, "A file, or - for standard input"}});
  add("symbolize",
      {{"ADDR", "", &o.arguments, "In hexadecimal (default: from standard input)"},
       {"-e,--exe", "BINARY", &o.binary, "The executable or shared library (required)"}});
  add("init",
      {choice("--level", "LEVEL", o.level, golden_level_names(), "What the golden file records"),
       {"--time", "TIME", &o.time, "Take about this long at most (default: 3m)"},
       {"--env", "NAME=VALUE", added_to(o.env),
        "Give the runs this variable, and write it into the suite"},
       {"DIR", "", &o.build_folder,
        "A project's folder, or its build folder, whose tests are to be gated"}});

  add("run merge report check hunt compare diff symbolize doctor init",
      {count("-j,--jobs", o.jobs, most_children,
             "How many runs or threads at a time (default: one for each core, within the CPU "
             "quota)")});
  add("run merge report check hunt compare diff symbolize doctor",
      {choice("--format", "FORMAT", o.format,
              reports            ? report_formats()
              : o.verb == "hunt" ? Strings{"text", "json", "html"}
                                 : Strings{"text", "json"},
              "What to print")});
  add("run merge report check",
      {{"--report", "FORMAT=FILE", added_to(o.reports),
        "Also write the report in this format to this file", completed(report_formats(), {"="})}});
  add("run merge report check hunt",
      {{"--check", "NAME=LEVEL", added_to(o.checks), "Set a check or a group to error, warn or off",
        completed(check_and_group_names(), {"=error", "=warn", "=off"})},
       {"--strict", "", &o.strict, "Make every warning an error, and waive nothing"}});
  add("compare", {{"--strict", "", &o.strict, "Fail unless the bytes are equal"}});
  add("run compare",
      {count("--repeats", o.repeats, most_runs, "Runs of each program under each setting")});
  add("run hunt doctor", {{"--valgrind", "PATH", &o.valgrind, "Use this profiler"}});
  add("run hunt", {{"--engine", "NAME", &o.engine,
                    "What profiles all programs: auto, counter or callgrind", engine_names()}});
  add("check init", {cache});

  add("run",
      {{"--against", "REF", kept_in(o.against),
        "Build and profile this commit too, and compare the totals with it"},
       {"--baseline", "DIR", kept_in(o.baseline), "Compare the totals with these earlier results"},
       {"--update", "", &o.update, "Write the golden files"},
       {"--shard", "I/N", kept_in(o.shard), "Run only this one of N parts of the plan"},
       {"--resume", "", &o.resume,
        "Reuse the runs in --out whose program and inputs have not changed"},
       {"-v,--verbose", "", &o.verbose, "Say why each run is made, and not reused"},
       {"--keep", "WHICH", &o.keep,
        "Which runs' profiles to keep: all, failing (the default for tests) or none", keep_names()},
       {"--compress", "", &o.compress, "Gzip the profiles"}});
  add("report",
      {{"--history", "FILE", &o.history, "Record the results in this database, and show trends"},
       {"--date", "YYYY-MM-DD", &o.date, "Record them under this day (default: when they began)"},
       {"--commit", "ID", &o.commit,
        "Record them under this commit (default: the suite's at the time)"}});
  add("hunt",
      {count("--runs", o.runs, most_runs,
             "Make at most this many runs of each program (default: 20 trials, and the proofs)"),
       {"--time", "TIME", &o.time,
        "Take at most this long for all programs together, such as 90s or 10m"},
       {"--whole-process", "", &o.whole_process, "Judge libraries and the loader too"},
       {"--function", "NAME", &o.function,
        "Only look for a layout of the profiler that splits this function"},
       {"--vary", "SOURCE[=N]", &o.vary,
        "Vary only these sources, separated by commas; with =N, make only trial N",
        Sources::before(Source::unknown).names()},
       {"--report", "html=FILE", added_to(o.reports), "Also write the report as a page"},
       {"--races", "", &o.races, "Only look for a schedule that changes the result"},
       {"--seed", "TEXT", &o.seed, "Try other schedules for each text, such as the date"},
       {"--schedule", "TURNS", kept_in(o.schedule), "Replay the schedule of a race"},
       {"--gdb", "", &o.gdb, "With --schedule: wait for gdb just before the failure"}});
  add("compare", {count("--rounds", o.rounds, 10'000, "Timed rounds (default: 6)"),
                  {"--no-timing", "", &o.no_timing, "Compare only the profiles"}});
  add("check", {{"--attribution", "", &o.attribution,
                 "Also check each address against the debug information of its binary"}});
  add("diff",
      {{"--own", "", &o.own, "Compare only the executable, not its libraries"},
       {"--own-object", "GLOB", added_to(o.own_objects), "Like --own, but with these libraries"},
       {"--event", "NAME", &o.event, "Compare only this event's costs, and no calls"},
       {"--tolerance", "N|N%", added_to(o.tolerances),
        "Compare only each function's own cost, and ignore changes up to this size"},
       {"--all", "", &o.all, "Show every function and line that differs"}});
  add("normalize",
      {{"-o,--output", "FILE", &o.output, "Write to this file, which may be the input"},
       {"--merge-parts", "", &o.merge_parts,
        "Sum all dumps and threads, as callgrind_annotate needs"}});
  add("symbolize",
      {{"-C,--demangle", "", &o.demangle, "Demangle C++ and Rust names"},
       {"--return-addresses", "", &o.return_addresses, "Look up the byte before each address"},
       {"--debug-dir", "DIR", added_to(o.debug_dirs),
        "Look for debug files here, before /usr/lib/debug"},
       {"--one-pass", "", &o.one_pass,
        "Use little memory; the addresses should be in ascending order"},
       {"--stats", "", &o.stats, "Say on standard error what was loaded, and how the caches did"},
       {"--no-cache", "NAME", added_to(o.caches_off), "Turn off one cache: span, stack or disk",
        caches},
       cache,
       {"-a,-f,-i", "", &o.ignored, "Always on; accepted as addr2line takes them"}});
  return options;
}

std::vector<Subcommand> subcommands() {
  return {
      {"run", "Profile a suite, or the command after --, and check it", run_command, true},
      {"check", "Check the format and contiguity of existing profiles", check_command},
      {"diff", "Show what differs between two profiles, by function and line", diff_command, false,
       "A B"},
      {"normalize", "Print a profile sorted and merged, with one block for each function",
       normalize_command, false, "PROFILE"},
      {"symbolize", "Give the function, line and inlined calls of addresses", symbolize_command,
       false, "-e BINARY [ADDR...]"},
      {"hunt", "Find out why a program's runs differ: prove the cause and name the line",
       hunt_command, true},
      {"compare", "Compare two builds of the profiler: output, splits and time", compare_command,
       true, "--base VALGRIND --head VALGRIND [SUITE] [-- CMD...]"},
      {"merge", "Join the results of shards, and finish the checks that span them", merge_command},
      {"report", "Show stored results again; with --history, record them and show trends",
       report_command},
      {"init", "Write a suite that gates the command after --, or a project's tests", init_command,
       true, "[DIR] [-- CMD...]"},
      {"doctor", "Say what this machine can run, and which settings take effect", doctor_command},
  };
}

}  // namespace samegrind
