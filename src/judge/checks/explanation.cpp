#include "judge/checks/explanation.h"

#include <fmt/format.h>

#include "base/files.h"
#include "engine/breakdown.h"
#include "judge/checks/toolchain_changes.h"
#include "judge/difference/growth.h"
#include "judge/difference/switched_on.h"
#include "runs/cost_recorder.h"
#include "runs/trees/workload.h"

namespace samegrind {

Explainer::Explainer(const Suite& suite, const Baseline& baseline, std::optional<Breakdown> before,
                     std::optional<Breakdown> after)
    : suite_(suite), baseline_(baseline), before_(std::move(before)), after_(std::move(after)) {}

void Explainer::explain(Growth& growth) const {
  if (!after_ || !growth.total.changed()) return;
  explain_growth(growth, before_ ? &*before_ : nullptr, *after_,
                 baseline_.edits ? &*baseline_.edits : nullptr);
  const std::string root = project_root(suite_);
  const auto show = [&](SourceLine& line) {
    if (!line.file.empty()) line.file = shown_path(join_path(root, line.file));
  };
  for (GrownLine& grown : growth.grown_lines) {
    show(grown.place.source);
    if (grown.edit) show(grown.edit->source);
    for (GrownCall& call : grown.calls) show(call.source);
    for (LineDifference& line : grown.lines_around) line.place.source.file.clear();
  }
}

Strings Explainer::other_changes(const Toolchain& present) const {
  if (const auto& file = baseline_.file) return toolchain_changes(file->toolchain, present);
  Strings changes =
      before_ && after_ ? toolchain_changes(before_->toolchain, after_->toolchain) : Strings();
  for (std::string& change : changes) {
    if (baseline_.is_built_here && change.starts_with("the compiler"))
      change += "; if the change did not do that, your build folder has options that `build` lacks";
  }
  return changes;
}

Strings Explainer::excusing_blocks(Growth growth) const {
  if (!baseline_.is_built_here || !before_ || !after_ || growth.breaks_cap()) return {};
  const std::string root = project_root(suite_);
  const Workload workload(suite_, root);
  const SwitchedOn found = switched_on(*before_, *after_, growth.metric, [&](const auto& path) {
    // It may be the base's workload that ran.
    const std::string file = join_path(root, path);
    return workload.has(path) && LineDigests().of(file) == after_->sources.at(path)
               ? read_file_or_nothing(file)
               : "";
  });
  growth.waived = found.cost;
  if (growth.breaks_limit()) return {};
  Strings places;
  for (const auto& [file, line] : found.blocks)
    places.push_back(fmt::format("{}:{}", shown_path(join_path(root, file)), line));
  return places;
}

}  // namespace samegrind
