#include "judge/edited_lines.h"

#include <oneapi/tbb/parallel_for_each.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "base/keys.h"
#include "engine/breakdown.h"
#include "engine/own_code.h"
#include "runs/cost_recorder.h"
#include "runs/results/breakdowns.h"
#include "runs/trees/source_edits.h"

namespace samegrind {
namespace {

/// Adds the object's edited lines as missed. Returns false if it has no line tables.
bool add_lines_with_code(const std::string& object, const std::string& root,
                         const SourceEdits& edits, Symbolizer& symbolizer, EditedLines& found) {
  // Each unit names the same headers again.
  std::map<std::string_view, std::string> paths;
  const auto files = symbolizer.lines_with_code(object, [&](std::string_view file) {
    if (!paths.contains(file)) paths[file] = source_path(file, root);
    return edits.lines.contains(paths[file]);
  });
  for (const auto& [file, lines] : files.value_or(Symbolizer::LinesByFile())) {
    const std::string& path = paths.at(file);
    found.absent_files.erase(path);
    for (const uint64_t line : edits.lines.at(path)) {
      if (lines.contains(line)) found.missed.insert({path, line});
    }
  }
  return files.has_value();
}

void mark_as_run(const Breakdown& breakdown, const SourceEdits& edits, EditedLines& found) {
  for (const auto& [name, function] : breakdown.functions) {
    // Only its first line and its last are there.
    std::set<SourceLine> in_python;
    for (const LineCost& cost : function.line_costs) {
      for (const StackFrame& frame : cost.stack) {
        found.ran.insert(found.missed.extract(frame.source));
        if (is_python_source(frame.source.file)) in_python.insert(frame.source);
      }
    }
    if (in_python.empty()) continue;
    for (const uint64_t line : value_or_empty(edits.lines, in_python.begin()->file)) {
      if (in_python.begin()->line <= line && line <= in_python.rbegin()->line)
        found.python_functions.insert(name);
    }
  }
}

}  // namespace

std::optional<EditedLines> edited_lines_of(const Plan& plan, JudgedMatrix& judged,
                                           const Baseline& baseline, Symbolizer& symbolizer) {
  if (!baseline.edits) return std::nullopt;
  EditedLines found;
  if (baseline.edits->lines.empty()) return found;
  const std::string root = project_root(plan.suite());
  std::set<std::string> own;
  // The results folder of each, by its name.
  std::map<std::string, std::string> breakdowns;
  for (size_t i = 0; i < plan.cases().size(); ++i) {
    if (plan.cases()[i].limits.empty()) continue;
    for (const Sample* run : usable_among(judged.runs_of(plan, i))) {
      own.insert(run->own.objects.begin(), run->own.objects.end());
      for (const MeasuredCost& cost : run->costs) breakdowns[cost.breakdown] = run->root;
      for (const auto& [object, content] : run->inputs->objects) {
        if (object.starts_with(root + "/") && !is_among(object, run->own.objects))
          found.unread_objects.insert(source_path(object, root));
      }
    }
  }
  // The base's workload has run on the new code too.
  for (const auto& [key, earlier] : baseline.cases) {
    for (const auto& [setting, same] : earlier.same_workload) {
      for (const MeasuredCost& cost : same.new_code.costs)
        breakdowns[cost.breakdown] = same.new_code.root;
    }
  }

  for (const auto& [path, lines] : baseline.edits->lines) {
    // A header, or a module of constants, can take effect without being in any line table.
    if (has_extension(path, ".c .cc .cpp .cxx")) found.absent_files.insert(path);
    if (is_python_source(path) && std::ranges::any_of(own, is_python_source))
      found.edits_python = true;
  }
  for (const std::string& object : own) {
    if (!add_lines_with_code(object, root, *baseline.edits, symbolizer, found) &&
        !is_python_source(object) && object.starts_with(root + "/"))
      found.unread_objects.insert(source_path(object, root));
  }
  std::mutex mutex;
  tbb::parallel_for_each(breakdowns, [&](const auto& entry) {
    std::unique_lock lock(mutex);
    if (found.missed.empty() && !found.edits_python) return;
    lock.unlock();
    const std::optional<Breakdown> breakdown = stored_breakdown(entry.second, entry.first);
    lock.lock();
    if (breakdown) mark_as_run(*breakdown, *baseline.edits, found);
  });
  return found;
}

void add_shard(const std::optional<EditedLines>& shard, std::optional<EditedLines>& all) {
  if (!shard) return;
  EditedLines& sum = all ? *all : all.emplace(*shard);
  sum.ran.insert(shard->ran.begin(), shard->ran.end());
  sum.missed.insert(shard->missed.begin(), shard->missed.end());
  sum.unread_objects.insert(shard->unread_objects.begin(), shard->unread_objects.end());
  sum.edits_python = sum.edits_python || shard->edits_python;
  sum.python_functions.insert(shard->python_functions.begin(), shard->python_functions.end());
  std::erase_if(sum.missed, [&](const SourceLine& line) { return sum.ran.contains(line); });
  std::erase_if(sum.absent_files,
                [&](const std::string& file) { return !shard->absent_files.contains(file); });
}

}  // namespace samegrind
