// The options of each command.
#include "cli/subcommands.h"

#include <fmt/format.h>

#include "base/files.h"
#include "base/process/supervisor.h"
#include "cli/commands/commands.h"
#include "cli/commands/publish.h"
#include "model/suite.h"
#include "model/variation.h"

namespace samegrind {
namespace {

void append(Strings& to, const Strings& more) { to.insert(to.end(), more.begin(), more.end()); }

void add_jobs_option(Options& o, CommonOptions& common) {
  o.count("-j,--jobs", common.jobs, most_children,
          "How many runs or threads at a time (default: one for each core, within the CPU quota)");
}

void add_cache_option(Options& o, CommonOptions& common) {
  o.text("--cache", "DIR", common.cache,
         "The cache's folder (default: samegrind in your cache folder)");
}

void add_output_options(Options& o, CommonOptions& common,
                        const Strings& formats = {"text", "json"}) {
  add_jobs_option(o, common);
  o.choice("--format", "FORMAT", common.format, formats, "What to print");
}

void add_report_options(Options& o, CommonOptions& common) {
  add_output_options(o, common, report_formats());
  o.list("--report", "FORMAT=FILE", common.reports,
         "Also write the report in this format to this file");
  Strings starts = report_formats();
  for (std::string& format : starts) format += '=';
  o.offer(starts);
}

void add_check_options(Options& o, CommonOptions& common) {
  o.list("--check", "NAME=LEVEL", common.checks, "Set a check or a group to error, warn or off");
  Strings assignments;
  for (const std::string& name : check_and_group_names()) {
    for (const char* level : {"=error", "=warn", "=off"}) assignments.push_back(name + level);
  }
  o.offer(assignments);
  o.flag("--strict", common.strict, "Make every warning an error, and waive nothing");
}

void add_suite_options(Options& o, SuiteOptions& input, const std::string& self,
                       const std::string& verb) {
  input.self = self;
  input.out = verb == "run" ? "samegrind-out" : "samegrind-out/" + verb;
  o.text("SUITE", "", input.suite, "The suite file (default: samegrind.yaml)");
  o.text("--out", "DIR", input.out,
         "Keep profiles and report.json here (default: " + input.out + ")");
  o.text("--timeout", "TIME", input.timeout, "The time limit of each run, such as 90s or 10m");
  o.list("--program", "GLOB", input.programs, "Run only the programs that match");
  o.list("--measurement", "GLOB", input.measurements, "Run only the cases or regions that match");
  o.list("--setting", "GLOB", input.settings, "Run only the settings that match");
  o.list("--define", "NAME=VALUE", input.defines, "Set a variable of the suite");
  add_cache_option(o, input.common);
  o.footer("For one command without a suite: samegrind " + verb + " [OPTIONS] -- CMD...");
}

template <typename CommandOptions>
Action with_command(std::shared_ptr<CommandOptions> options,
                    ExitStatus (*act)(const CommandOptions&)) {
  return [options, act](const Strings& rest) {
    options->input.command = rest;
    return act(*options);
  };
}

Action declare_run(Options& o, const std::string& self) {
  const auto run = std::make_shared<RunOptions>();
  add_suite_options(o, run->input, self, "run");
  add_report_options(o, run->input.common);
  add_check_options(o, run->input.common);
  o.count("--repeats", run->input.repeats, most_runs, "Runs of each program under each setting");
  o.text("--valgrind", "PATH", run->input.valgrind, "Use this profiler");
  o.each(
      "--against", "REF", [run](const std::string& text) { run->against = text; },
      "Build and profile this commit too, and compare the totals with it");
  o.each(
      "--baseline", "DIR", [run](const std::string& text) { run->baseline = text; },
      "Compare the totals with these earlier results");

  o.flag("--update", run->update, "Write the golden files");
  o.each(
      "--shard", "I/N", [run](const std::string& text) { run->shard = text; },
      "Run only this one of N parts of the plan");
  o.flag("--resume", run->resume,
         "Reuse the runs in --out whose program and inputs have not changed");
  o.flag("-v,--verbose", run->verbose, "Say why each run is made, and not reused");
  o.text("--keep", "WHICH", run->keep,
         "Which runs' profiles to keep: all (the default), failing or none");
  o.offer(keep_names());
  o.flag("--compress", run->compress, "Gzip the profiles");
  return with_command(run, run_command);
}

Action declare_merge(Options& o, const std::string& /*self*/) {
  const auto merge = std::make_shared<MergeOptions>();
  o.arguments("DIR", merge->folders, "The results folder of each shard");
  o.text("--out", "DIR", merge->out, "Keep the joined results here (default: samegrind-out)");
  add_report_options(o, merge->common);
  add_check_options(o, merge->common);
  return [merge](const Strings& rest) {
    append(merge->folders, rest);
    if (merge->folders.empty()) throw input_error("merge needs the results folder of each shard");
    return merge_command(*merge);
  };
}

Action declare_report(Options& o, const std::string& /*self*/) {
  const auto report = std::make_shared<ReportOptions>();
  o.text("DIR", "", report->folder, "A results folder (default: samegrind-out)");
  add_report_options(o, report->common);
  add_check_options(o, report->common);
  o.text("--history", "FILE", report->history,
         "Record the results in this database, and show trends");
  o.text("--date", "YYYY-MM-DD", report->date,
         "Record them under this day (default: when they began)");
  o.text("--commit", "ID", report->commit,
         "Record them under this commit (default: the suite's at the time)");
  return [report](const Strings& rest) {
    if (rest.size() > 1) throw input_error("report takes one results folder");
    if (!rest.empty()) report->folder = rest[0];
    return report_command(*report);
  };
}

Action declare_hunt(Options& o, const std::string& self) {
  const auto hunt = std::make_shared<HuntOptions>();
  add_suite_options(o, hunt->input, self, "hunt");
  add_output_options(o, hunt->input.common);
  add_check_options(o, hunt->input.common);
  o.text("--valgrind", "PATH", hunt->input.valgrind, "Use this profiler");
  o.count("--runs", hunt->runs, most_runs,
          "Make at most this many runs of each program (default: 20 trials, and the proofs)");
  o.text("--time", "TIME", hunt->time,
         "Take at most this long for all programs together, such as 90s or 10m");
  o.flag("--whole-process", hunt->whole_process, "Judge libraries and the loader too");
  o.text("--function", "NAME", hunt->function,
         "Only look for a layout of the profiler that splits this function");
  o.text("--vary", "SOURCE[=N]", hunt->vary,
         "Vary only these sources, separated by commas; with =N, make only trial N");
  o.offer(Sources::before(Source::unknown).names());
  return with_command(hunt, hunt_command);
}

Action declare_compare(Options& o, const std::string& self) {
  const auto compare = std::make_shared<CompareOptions>();
  o.text("--base", "VALGRIND", compare->base, "The profiler before the change (required)");
  o.text("--head", "VALGRIND", compare->head, "The profiler after it (required)");
  add_suite_options(o, compare->input, self, "compare");
  add_output_options(o, compare->input.common);
  o.flag("--strict", compare->input.common.strict, "Fail unless the bytes are equal");
  o.count("--repeats", compare->input.repeats, most_runs,
          "Runs of each program under each setting");
  o.count("--rounds", compare->rounds, 10'000, "Timed rounds (default: 6)");
  o.flag("--no-timing", compare->no_timing, "Compare only the profiles");
  return with_command(compare, compare_command);
}

Action declare_check(Options& o, const std::string& /*self*/) {
  const auto check = std::make_shared<CheckOptions>();
  o.arguments("PROFILE", check->paths, "Files, folders, or - for standard input");
  add_report_options(o, check->common);
  add_check_options(o, check->common);
  add_cache_option(o, check->common);
  o.flag("--attribution", check->attribution,
         "Also check each address against the debug information of its binary");
  return [check](const Strings& rest) {
    append(check->paths, rest);
    if (check->paths.empty()) throw input_error("check needs a profile, a folder, or -");
    return check_command(*check);
  };
}

Action declare_diff(Options& o, const std::string& /*self*/) {
  const auto diff = std::make_shared<DiffOptions>();
  o.arguments("PROFILE", diff->paths, "The one before and the one after; - is standard input");
  add_output_options(o, diff->common);
  o.flag("--own", diff->own, "Compare only the executable, not its libraries");
  o.list("--own-object", "GLOB", diff->own_objects, "Like --own, but with these libraries");
  o.text("--event", "NAME", diff->event, "Compare only this event's costs, and no calls");
  o.list("--tolerance", "N|N%", diff->tolerances,
         "Compare only each function's own cost, and ignore changes up to this size");
  o.flag("--all", diff->all, "Show every function and line that differs");
  return [diff](const Strings& rest) {
    append(diff->paths, rest);
    return diff_command(*diff);
  };
}

Action declare_normalize(Options& o, const std::string& /*self*/) {
  const auto normalize = std::make_shared<NormalizeOptions>();
  o.arguments("PROFILE", normalize->paths, "A file, or - for standard input");
  o.text("-o,--output", "FILE", normalize->output, "Write to this file, which may be the input");
  o.flag("--merge-parts", normalize->merge_parts,
         "Sum all dumps and threads, as callgrind_annotate needs");
  return [normalize](const Strings& rest) {
    append(normalize->paths, rest);
    return normalize_command(*normalize);
  };
}

Action declare_symbolize(Options& o, const std::string& /*self*/) {
  const auto symbolize = std::make_shared<SymbolizeOptions>();
  const auto ignored = std::make_shared<bool>();
  o.arguments("ADDR", symbolize->addresses, "In hexadecimal (default: from standard input)");
  o.text("-e,--exe", "BINARY", symbolize->binary, "The executable or shared library (required)");
  add_output_options(o, symbolize->common);
  o.flag("-C,--demangle", symbolize->demangle, "Demangle C++ and Rust names");
  o.flag("--return-addresses", symbolize->return_addresses, "Look up the byte before each address");
  o.list("--debug-dir", "DIR", symbolize->debug_dirs,
         "Look for debug files here, before /usr/lib/debug");
  o.flag("--one-pass", symbolize->one_pass,
         "Use little memory; the addresses should be in ascending order");
  o.flag("--stats", symbolize->stats,
         "Say on standard error what was loaded, and how the caches did");
  o.list("--no-cache", "NAME", symbolize->caches_off, "Turn off one cache: span, stack or disk");
  o.offer({"span", "stack", "disk"});
  add_cache_option(o, symbolize->common);
  o.flag("-a,-f,-i", *ignored, "Always on; accepted as addr2line takes them");
  return [symbolize, ignored](const Strings& rest) {
    if (symbolize->binary.empty()) throw input_error("--exe is required\nSee --help.");
    append(symbolize->addresses, rest);
    return symbolize_command(*symbolize);
  };
}

Action declare_init(Options& o, const std::string& /*self*/) {
  const auto level = std::make_shared<std::string>("total");
  o.choice("--level", "LEVEL", *level, golden_level_names(), "What the golden file records");
  const auto folder = std::make_shared<std::string>();
  o.text("DIR", "", *folder, "A CMake build folder, whose tests are to be gated");
  const auto common = std::make_shared<CommonOptions>();
  add_jobs_option(o, *common);
  add_cache_option(o, *common);
  return [level, folder, common](const Strings& rest) {
    if (!folder->empty() && (!rest.empty() || !is_folder(*folder)))
      throw input_error(fmt::format(
          "{} is no build folder; a command goes after --, as in `samegrind init -- CMD...`",
          *folder));
    return init_command(folder->empty() ? rest : Strings{*folder}, *level, *common);
  };
}

Action declare_doctor(Options& o, const std::string& /*self*/) {
  const auto doctor = std::make_shared<DoctorOptions>();
  add_output_options(o, doctor->common);
  o.text("--valgrind", "PATH", doctor->valgrind, "Use this profiler");
  return [doctor](const Strings&) { return doctor_command(*doctor); };
}

}  // namespace

std::vector<Subcommand> subcommands() {
  return {
      {"run", "Profile a suite, or the command after --, and check it", declare_run, true},
      {"check", "Check the format and contiguity of existing profiles", declare_check},
      {"diff", "Show what differs between two profiles, by function and line", declare_diff, false,
       "A B"},
      {"normalize", "Print a profile sorted and merged, with one block for each function",
       declare_normalize, false, "PROFILE"},
      {"symbolize", "Give the function, line and inlined calls of addresses", declare_symbolize,
       false, "-e BINARY [ADDR...]"},
      {"hunt", "Find out why a program's runs differ: prove the cause and name the line",
       declare_hunt, true},
      {"compare", "Compare two builds of the profiler: output, splits and time", declare_compare,
       true, "--base VALGRIND --head VALGRIND [SUITE] [-- CMD...]"},
      {"merge", "Join the results of shards, and finish the checks that span them", declare_merge},
      {"report", "Show stored results again; with --history, record them and show trends",
       declare_report},
      {"init", "Write a suite that gates the command after --, or the tests of a build folder",
       declare_init, true, "[DIR] [-- CMD...]"},
      {"doctor", "Say what this machine can run, and which settings take effect", declare_doctor},
  };
}

}  // namespace samegrind
