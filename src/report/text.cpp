#include "report/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/phrases.h"
#include "report/findings_text.h"
#include "report/matrix_table.h"
#include "report/nightly.h"
#include "report/overview.h"
#include "report/totals.h"

namespace samegrind {
namespace {

/// A notice that several programs share stands once.
void write_notices(const Findings& notices, Page& page) {
  Strings messages;
  std::map<std::string, Strings> programs;
  for (const Finding& notice : notices) {
    const auto [it, is_new] = programs.try_emplace(notice.message);
    if (is_new) messages.push_back(notice.message);
    if (!notice.program.empty()) it->second.push_back(notice.program);
  }
  for (const std::string& message : messages) {
    const Strings& names = programs[message];
    page.line(
        {{"note: ", Colour::faint}, {names.empty() ? "" : list_of(names, 3) + ": "}, {message}});
  }
}

/// One line for all the warnings that are only counted.
void write_profiler_faults(const Findings& faults, Page& page) {
  std::map<Check, size_t> counts;
  for (const Finding& finding : faults) ++counts[finding.check];
  Strings kinds;
  for (const auto& [check, count] : counts)
    kinds.push_back(fmt::format("{} of {}", with_commas(count), name_of(check)));
  if (kinds.empty()) return;
  page.line({{"note: ", Colour::faint},
             {fmt::format("Valgrind made mistakes of its own, which change no total ({}); --check "
                          "profiler=warn shows them",
                          list_of(kinds))}});
}

Piece effect_of(const SettingSummary& summary, const Strings& automatic) {
  if (summary.effect == SettingEffect::unverified) return {"could not be verified", Colour::red};
  if (summary.effect != SettingEffect::effective) return {"no effect", Colour::faint};
  if (std::find(automatic.begin(), automatic.end(), summary.setting.name) == automatic.end()) {
    return {"the same as one above", Colour::faint};
  }
  Strings functions;
  for (const VariantChange& change : summary.changes) functions.push_back(change.function);
  // Names that everyone knows make the best examples.
  std::stable_partition(functions.begin(), functions.end(), [](const std::string& name) {
    return name.starts_with("mem") || name.starts_with("str") || name == "exp" || name == "log" ||
           name == "floor";
  });
  return {"other code for " + list_of(functions, 3), Colour::green};
}

}  // namespace

std::string text_of(const Report& report, const TextOptions& options) {
  Page page(options.colour);
  Findings shown;
  Findings counted;
  for (const Finding& finding : report.findings)
    (report.only_counts(finding) ? counted : shown).push_back(finding);
  write_findings(shown, options.results_folder, page);
  if (report.matrix) {
    // A table of nothing but `ok` tells no more than the last line does.
    if (!shown.empty() || !report.complete || report.matrix->shows_profiler ||
        !report.matrix->shard.empty())
      write_matrix_table(*report.matrix, report.findings, page);
    write_totals(*report.matrix, page);
  }
  page.gap();
  write_notices(report.notes, page);
  write_profiler_faults(counted, page);
  if (options.trends != nullptr) write_nightly(*options.trends, page);
  for (const std::string& path : report.updated) page.line("Updated " + path);
  if (!report.patch.empty())
    page.line("To accept the new golden files, from the repository's root: " +
              patch_command(report, options.results_folder));
  page.line({{std::string(verdict_word(report)),
              report.verdict() == Verdict::pass ? Colour::green : Colour::red},
             {"  " + summary_of(report)}});
  return page.text();
}

std::string text_of(const Diagnosis& diagnosis, const TextOptions& options) {
  Page page(options.colour);
  page.table(
      {{{"profiler"}, {fmt::format("{} ({})", diagnosis.profiler, diagnosis.profiler_path)}},
       {{"machine"},
        {fmt::format("{}, {} at a time", diagnosis.architecture, count_of(diagnosis.jobs, "run"))}},
       {{"tracer"},
        diagnosis.why_no_tracer.empty()
            ? Piece{"works, so CPU models are available and pins reach every program"}
            : Piece{diagnosis.why_no_tracer +
                        "; so there are no CPU models, and pins reach only calls of libc",
                    Colour::yellow}},
       {{"C library"},
        {diagnosis.libc + (diagnosis.libc_symbols
                               ? ", with debug symbols"
                               : ", without debug symbols (libc6-dbg names its functions)")}}});
  page.gap();
  std::vector<Row> rows = {{{"setting"}, {"hwcaps"}, {"under the profiler"}}};
  for (const SettingSummary& summary : diagnosis.settings) {
    if (summary.effect == SettingEffect::baseline) continue;
    rows.push_back({{summary.setting.name},
                    {join(summary.setting.hwcaps, ",")},
                    effect_of(summary, diagnosis.automatic)});
  }
  page.table(rows);
  page.gap();
  rows = {{{"CPU model"}, {"under the profiler"}}};
  size_t models = 0;
  for (const SettingSummary& summary : diagnosis.models) {
    if (summary.failure.empty()) ++models;
    rows.push_back({{summary.setting.name},
                    summary.failure.empty() ? Piece{"verified", Colour::green}
                                            : Piece{summary.failure, Colour::yellow}});
  }
  if (diagnosis.why_no_tracer.empty()) page.table(rows);
  page.gap();
  page.line(fmt::format("Ready. `settings: auto` runs the baseline and {} here{}.",
                        count_of(diagnosis.automatic.size() - 1, "more setting"),
                        models == 0 ? ""
                                    : fmt::format(", and {} where a program asks the processor",
                                                  count_of(models, "model"))));
  return page.text();
}

}  // namespace samegrind
