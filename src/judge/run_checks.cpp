#include "judge/run_checks.h"

#include <memory>

#include "engine/own_code.h"
#include "engine/run_check.h"
#include "judge/checks/checks.h"
#include "judge/golden/snapshot.h"
#include "model/report.h"

namespace samegrind {

void check_single_run(const PlannedCase& planned, const RunFiles& files, Symbolizer& symbolizer,
                      Sample& run) {
  const Program& program = *planned.program;
  if (const std::string need = run.is_optional ? need_of_newer_cpu(program, run, files) : "";
      !need.empty()) {
    run.state = SampleState::left_out;
    run.notices.push_back("it needs a newer processor, since " + need);
    return;
  }
  Findings findings = with_levels(check_run(program, run, files), planned.policy);
  if (has_error(findings)) run.state = SampleState::failed;
  Findings attribution;
  for (size_t i = 0; run.is_usable() && i < files.profiles.size(); ++i) {
    for (Finding& split :
         check_contiguity(files.profiles[i], filter_of(run.own), symbolizer.locator(false))) {
      ++run.splits;
      split.profile = run.profiles[i];
      findings.push_back(std::move(split));
    }
    if (!planned.policy.is_on(Check::attribution)) continue;
    for (Finding& wrong : check_attribution(files.profiles[i], files.written[i], run.own,
                                            program.markers_required, symbolizer)) {
      wrong.profile = file_name(run.profiles[i]);
      attribution.push_back(std::move(wrong));
    }
  }
  if (run.is_usable() && files.lacks_library_lines && planned.policy.is_on(Check::attribution))
    run.notices.emplace_back(unchecked_library_lines);
  for (Finding& finding : findings) {
    finding.setting = run.setting;
    finding.repeat = run.repeat;
  }
  run.findings = with_levels(std::move(findings), planned.policy);
  if (!attribution.empty())
    run.attribution =
        std::make_shared<const Findings>(with_levels(std::move(attribution), planned.policy));
  if (run.is_usable() && planned.golden)
    run.golden =
        std::make_shared<const GoldenSample>(golden_sample_of(program, run, files, symbolizer));
}

}  // namespace samegrind
