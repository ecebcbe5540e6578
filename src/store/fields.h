// The stored name of each member of the model's values; see store/codec.h.
#pragma once

#include "model/results.h"
#include "model/run_result.h"
#include "store/codec.h"
#include "store/journal.h"

namespace samegrind::codec {

// clang-format off
inline void fields(Members m, SourceLine& v) { m("file", v.file)("line", v.line); }
inline void fields(Members m, Origin& v) { m("source", v.source)("inlined", v.inlined); }

inline void fields(Members m, Finding& v) {
  m("check", v.check)("fault", v.fault)("message", v.message)("details", v.details)
   ("advice", v.advice)("advisory", v.advisory)("level", v.level)("waivable", v.waivable)
   ("waiver", v.waiver)("program", v.program)("setting", v.setting)
   ("reference_setting", v.reference_setting)("repeat", v.repeat)("function", v.function)
   ("own", v.own)("source", v.source)("profile", v.profile)("profile_lines", v.profile_lines)
   ("profile_ends", v.profile_ends)("profile_length", v.profile_length)("addresses", v.addresses)
   ("golden", v.golden)("reproduce", v.reproduce);
}

// A suite, as far as judging needs it.
inline void fields(Members m, Setting& v) {
  // The values may be secrets, and results get published.
  Strings names;
  for (const auto& [name, value] : v.env) names.push_back(name);
  m("name", v.name)("hwcaps", v.hwcaps)("env", names);
  for (const std::string& name : names) v.env.try_emplace(name);
}
inline void fields(Members m, Tolerance& v) { m("instructions", v.instructions)("percent", v.percent); }
inline void fields(Members m, GoldenOptions& v) {
  m("level", v.level)("functions", v.functions)("tolerance", v.tolerance);
}
inline void fields(Members m, Program& v) {
  m("name", v.name)("threads", v.threads)("own", v.own)("compare_stdout", v.compare_stdout)
   ("compare_stderr", v.compare_stderr)("golden", v.golden)("checks", v.checks);
}
inline void fields(Members m, Waiver& v) {
  m("check", v.check)("program", v.program)("setting", v.setting)("function", v.function)
   ("profiler", v.profiler)("reason", v.reason)("until", v.until)("place", v.place);
}
inline void fields(Members m, Suite& v) {
  m("path", v.path)("repeats", v.repeats)("golden_dir", v.golden_dir)("settings", v.settings)
   ("checks", v.checks)("waivers", v.waivers)("programs", v.programs)("keep", v.keep);
}
inline void fields(Members m, Shard& v) { m("index", v.index)("count", v.count); }
inline void fields(Members m, Selection& v) {
  m("programs", v.programs)("settings", v.settings)("checks", v.checks)("strict", v.strict);
}
inline void fields(Members m, Invocation& v) { m("words", v.words)("command", v.command); }

// Runs and programs.
inline void fields(Members m, GoldenFunction& v) {
  m("cost", v.cost)("calls", v.calls)("inlines", v.inlines);
}
inline void fields(Members m, Snapshot& v) { m("functions", v.functions)("library", v.library); }
inline void fields(Members m, GoldenPart& v) {
  m("snapshot", v.snapshot)("declarations", v.declarations)("compilers", v.compilers)
   ("unrecorded", v.unrecorded)("asks_cpu", v.asks_cpu);
}
inline void fields(Members m, RunInputs& v) { m("objects", v.objects)("others", v.others); }
inline void fields(Members m, Observation& v) {
  m("setting", v.setting)("repeat", v.repeat)("profiles", v.profiles)("own_objects", v.own_objects)
   ("pid_lengths", v.pid_lengths)("threaded", v.threaded)("static", v.static_executable)
   ("content", v.content)("layout", v.layout)("own_costs", v.own_costs)("own_calls", v.own_calls)
   ("output", v.output)("errors", v.errors);
}
inline void fields(Members m, RunSummary& v) {
  m("program", v.program)("setting", v.setting)("repeat", v.repeat)("profiles", v.profiles)
   ("own_cost", v.own_cost)("total_cost", v.total_cost)("threaded", v.threaded)("splits", v.splits)
   ("folder", v.folder);
}
inline void fields(Members m, RunResult& v) {
  m("summary", v.summary)("findings", v.findings)("observation", v.observation)("key", v.key)
   ("files", v.files)("was_killed", v.was_killed);
}
inline void fields(Members m, ProgramFacts& v) {
  m("toolchain", v.toolchain)("compiler", v.compiler)("code", v.code)("notices", v.notices);
}
inline void fields(Members m, ProgramResult& v) {
  m("cells", v.cells)("comparison", v.comparison)("golden", v.golden)("notices", v.notices)
   ("patch", v.patch)("facts", v.facts);
}
inline void fields(Members m, GoldenFiles::File& v) {
  m("path_in_repository", v.path_in_repository)("text", v.text);
}
inline void fields(Members m, GoldenFiles& v) {
  m("folder", v.folder)("folder_in_repository", v.folder_in_repository)("by_path", v.by_path);
}
inline void fields(Members m, ProgramRecord& v) {
  m("name", v.name)("key", v.key)("result", v.result)("goldens", v.goldens);
}

// Reports.
inline void fields(Members m, VariantChange& v) { m("function", v.function)("from", v.from)("to", v.to); }
inline void fields(Members m, SettingSummary& v) {
  m("setting", v.setting)("effect", v.effect)("changes", v.changes);
}
inline void fields(Members m, Notice& v) { m("program", v.program)("message", v.message); }
inline void fields(Members m, Matrix& v) {
  m("profiler", v.profiler)("programs", v.programs)("settings", v.settings)("repeats", v.repeats)
   ("shard", v.shard);
}
inline void fields(Members m, Report& v) {
  m("matrix", v.matrix)("notices", v.notices)("updated", v.updated)("patch", v.patch)
   ("complete", v.complete);
}
inline void fields(Members m, Provenance& v) {
  m("started", v.started)("commit", v.commit)("machine", v.machine);
}
inline void fields(Members m, ProgramSummary& v) { m("compiler", v.compiler)("levels", v.levels); }
inline void fields(Members m, Results& v) {
  m("report", v.report)("provenance", v.provenance)("suite", v.suite)("programs", v.programs);
}

// A results folder as a whole.
inline void fields(Members m, Heading& v) {
  m("shard", v.shard)("provenance", v.provenance)("plan", v.plan);
}
inline void fields(Members m, PlanRecord& v) {
  m("suite", v.suite)("selection", v.selection)("invocation", v.invocation)("orphans", v.orphans);
}
inline void fields(Members m, SettingsRecord& v) { m("settings", v.settings)("findings", v.findings); }
inline void fields(Members m, Seal& v) {
  m("complete", v.complete)("files", v.files)("kept", v.kept);
}
// clang-format on

}  // namespace samegrind::codec
