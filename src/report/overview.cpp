#include "report/overview.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "base/escape.h"
#include "base/files.h"
#include "base/keys.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "report/difference_text.h"
#include "runs/results/sources.h"

namespace samegrind {
namespace {

std::string scope_of(const Report& report) {
  if (!report.matrix) return count_of(report.profiles.size(), "profile");
  const Matrix& matrix = *report.matrix;
  size_t planned = 0;
  size_t measurements = 0;
  for (const std::string& program : matrix.programs) {
    measurements += matrix.cases_of_program(program).size();
    for (const SettingSummary& summary : matrix.settings)
      planned += matrix.runs_in_cell(program, summary.setting.name);
  }
  std::string programs = count_of(matrix.programs.size(), "program");
  if (!matrix.cases.empty()) programs = count_of(measurements, "measurement") + " of " + programs;
  Strings savings;
  const auto reused = static_cast<size_t>(std::ranges::count_if(matrix.runs, &Sample::is_reused));
  if (reused > 0)
    savings.push_back(
        fmt::format("{} of {} reused", with_commas(reused), count_of(matrix.runs.size(), "run")));
  if (!matrix.needless.empty())
    savings.push_back(count_of(matrix.needless.size() * matrix.repeats, "run") +
                      " skipped that would run no new code");
  return fmt::format(
      "{}{}{} x {} x {} on {}{}", matrix.shard.empty() ? "" : "shard " + matrix.shard + ", ",
      matrix.runs.size() == planned ? ""
                                    : fmt::format("{} of {} runs of ", matrix.runs.size(), planned),
      programs, count_of(matrix.settings.size(), "setting"), count_of(matrix.repeats, "repeat"),
      matrix.profiler, savings.empty() ? "" : " (" + join(savings, "; ") + ")");
}

/// "did not run: src/a.c:4-6 and 9", for each file.
Strings missed_by_file(const std::set<SourceLine>& missed, size_t most) {
  std::map<std::string, Strings> stretches;
  for (const auto& [file, line] : missed) {
    if (!missed.contains({file, line - 1})) {
      stretches[file].push_back(std::to_string(line));
    } else if (!missed.contains({file, line + 1})) {
      stretches[file].back() += fmt::format("-{}", line);
    }
  }
  return strings_of(stretches, [&](const auto& entry) {
    return fmt::format("did not run: {}:{}", entry.first, list_of(entry.second, most));
  });
}

}  // namespace

std::string Cell::words() const {
  Strings parts;
  if (worst != Level::off)
    parts.emplace_back(worst == Level::error     ? "FAIL"
                       : worst == Level::warning ? "warn"
                                                 : "waived");
  if (splits > 0) parts.push_back(fmt::format("{} split", splits));
  if (is_reused) parts.emplace_back("reused");
  if (!parts.empty()) return join(parts, ", ");
  if (is_needless) return "same";
  return is_finished ? "ok" : "-";
}

Cells cells_of(const Matrix& matrix, const Findings& findings) {
  Cells cells;
  std::map<const Cell*, size_t> runs;
  for (const Sample& run : matrix.runs) {
    Cell& cell = cells[{run.program, run.setting}];
    if (matrix.shows_profiler) cell.splits += run.splits;
    cell.is_reused = run.is_reused && (runs[&cell] == 0 || cell.is_reused);
    cell.is_finished = ++runs[&cell] == matrix.runs_in_cell(run.program, run.setting);
  }
  for (const NeedlessCell& needless : matrix.needless) {
    Cell& cell = cells[{needless.program, needless.setting}];
    if (matrix.runs_in_cell(needless.program, needless.setting) == 0)
      cell.is_finished = cell.is_needless = true;
  }
  for (const Finding& finding : findings) {
    const auto add = [&](Cell& cell) {
      cell.findings.push_back(&finding);
      if (!finding.program.empty() &&
          (!judges_profiler(finding.check) || finding.level == Level::error))
        cell.worst = std::max(cell.worst, finding.level);
    };
    if (!finding.program.empty() && !finding.setting.empty()) {
      add(cells[{finding.program, finding.setting}]);
      continue;
    }
    for (auto it = cells.lower_bound({finding.program, ""});
         it != cells.end() && (finding.program.empty() || it->first.first == finding.program);
         ++it) {
      if (finding.setting.empty() || finding.setting == it->first.second) add(it->second);
    }
  }
  return cells;
}

std::string label_of(const SettingSummary& summary) {
  if (summary.effect == SettingEffect::no_effect) return summary.setting.name + " (no effect)";
  if (summary.effect == SettingEffect::unverified) return summary.setting.name + " (unverified)";
  return summary.setting.name;
}

std::string Issue::title() const {
  const std::string& subject = finding->program.empty() ? finding->profile : finding->program;
  std::string place =
      case_label(subject, measurements.empty() ? finding->measurement : list_of(measurements, 3));
  if (!settings.empty()) place += (subject.empty() ? "" : ", under ") + list_of(settings, 3);
  return harmless_line(
      shortened(fmt::format("{}{}{}", name_of(finding->check), place.empty() ? "" : ": ", place)));
}

Strings Issue::details() const {
  constexpr size_t most = 60;
  Strings all = details_of(*finding);
  if (finding->growth && settings.size() > 1)
    all.insert(all.begin(), "these are the counts under " + finding->setting);
  Strings result;
  for (const std::string& line : first_few(all, most))
    result.push_back(harmless_line(shortened(line)));
  if (all.size() > most) result.push_back("and " + count_of(all.size() - most, "more line"));
  return result;
}

Strings Issue::lines() const {
  Strings result = details();
  result.insert(result.begin(), shortened(message_of(*finding)));
  if (finding->golden.line != 0)
    result.push_back(fmt::format("Golden file: {}:{}", finding->golden.file, finding->golden.line));
  result.push_back(finding->waiver.empty() ? finding->advice : "Waived: " + finding->waiver);
  result.push_back(finding->trailer);
  if (!finding->reproduce.empty()) result.push_back("Reproduce: " + finding->reproduce);
  std::erase(result, "");
  for (std::string& line : result) line = harmless_line(line);
  return result;
}

std::vector<Issue> issues_of(const Findings& findings) {
  using Key =
      std::tuple<Level, Check, std::string_view, std::string_view, std::string_view, std::string>;
  std::map<Key, size_t> known;
  std::vector<Issue> issues;
  for (const Finding& finding : findings) {
    // The message of a split has its lines in the profile, which differ every time.
    const Key key{finding.level,
                  finding.check,
                  finding.program.empty() ? finding.profile : finding.program,
                  own_measurement(finding),
                  finding.place.function,
                  finding.check == Check::contiguity ? "" : gist_of(finding)};
    const auto [it, is_new] = known.try_emplace(key, issues.size());
    Issue& issue = is_new ? issues.emplace_back(Issue{&finding}) : issues[it->second];
    issue.findings.push_back(&finding);
    const std::optional<Growth>& shown = issue.finding->growth;
    if (finding.growth && shown && finding.growth->impact() > shown->impact())
      issue.finding = &finding;
    add_once(issue.settings, finding.setting);
    if (!finding.measurement.empty() &&
        (issue.measurements.empty() || issue.measurements.back() != finding.measurement))
      issue.measurements.push_back(finding.measurement);
  }
  const auto rank = [](const Issue& issue) {
    const Finding& f = *issue.finding;
    return std::tuple(f.level == Level::error, !judges_profiler(f.check), f.level,
                      judges_profiler(f.check) && f.own, f.growth ? f.growth->impact() : 0);
  };
  std::ranges::stable_sort(issues, std::greater(), rank);
  return issues;
}

std::string accepting_advice(const std::vector<const Finding*>& findings) {
  const auto is_capped = [](const Finding* finding) {
    return !finding->trailer.empty() && finding->growth && finding->growth->breaks_cap();
  };
  return fmt::format(
      "If the growth is meant, {}put these lines into a commit's message, with your reason:",
      std::ranges::any_of(findings, is_capped) ? "raise each `max` that is broken, and " : "");
}

std::string short_commit(const std::string& commit) {
  const bool is_hash = commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_hash ? commit.substr(0, 10) : commit;
}

std::string project_at(const std::string& project, const std::string& commit) {
  return project + (commit.empty() ? "" : " at " + short_commit(commit));
}

const char* level_word(Level level) {
  if (level == Level::error) return "FAIL";
  return level == Level::waived ? "WAIVED" : "WARN";
}

Piece verdict_word(Verdict verdict, const char* passed, const char* failed) {
  if (verdict == Verdict::pass) return {passed, Colour::green};
  return {verdict == Verdict::incomplete ? "INCOMPLETE" : failed, Colour::red};
}

Strings texts_of_notes(const Findings& notes) {
  Strings messages;
  std::map<std::string, Strings> programs;
  for (const Finding& note : notes) {
    const auto [it, is_new] = programs.try_emplace(note.message);
    if (is_new) messages.push_back(note.message);
    if (!note.program.empty()) it->second.push_back(note.program);
  }
  return strings_of(messages, [&](const std::string& message) {
    const Strings& names = programs[message];
    return (names.empty() ? "" : list_of(names, 3) + ": ") + message;
  });
}

std::string summary_of(const Report& report) {
  const size_t waived = report.count(Level::waived);
  const auto is_counted = [&](const Finding& finding) { return report.only_counts(finding); };
  const auto counted = static_cast<size_t>(std::ranges::count_if(report.findings, is_counted));
  Strings counts = {count_of(report.count(Level::error), "error"),
                    count_of(report.count(Level::warning) - counted, "warning")};
  if (waived > 0) counts.push_back(with_commas(waived) + " waived");
  if (!report.matrix || report.matrix->shows_profiler)
    counts.push_back(count_of(report.split_functions(), "split function"));
  return fmt::format("{}: {}", scope_of(report), join(counts, ", "));
}

Reach reach_of(const Report& report, size_t most) {
  if (!report.matrix || !report.matrix->edited_lines) return {};
  const auto& [ran, missed, absent, unread, edits_python, functions] = *report.matrix->edited_lines;
  const size_t total = ran.size() + missed.size();
  // A constant has no code of its own, and can still make a total grow.
  const auto has_grown = [](const Finding& finding) { return finding.growth.has_value(); };
  const bool is_none = ran.empty() && unread.empty() && functions.empty() &&
                       !(missed.empty() && absent.empty()) && report.matrix->shard.empty() &&
                       std::ranges::none_of(report.findings, has_grown);
  std::string count = total == 0
                          ? "no edited line outside the workload is known to have machine code"
                          : fmt::format("{} of {} with machine code ran", with_commas(ran.size()),
                                        count_of(total, "edited line"));
  if (edits_python)
    count = (total == 0 ? "" : count + "; ") +
            (functions.empty()
                 ? "no edited Python function was seen to run"
                 : fmt::format("{} ran: {}", count_of(functions.size(), "edited Python function"),
                               list_of({functions.begin(), functions.end()}, most)));
  Strings lines = missed_by_file(missed, most);
  if (lines.size() > most) {
    lines[most] = "and lines of " + count_of(lines.size() - most, "more file");
    lines.resize(most + 1);
  }
  lines.insert(lines.begin(),
               (is_none ? "No measurement reaches this change: " : "Covered: ") + count);
  if (!unread.empty()) {
    lines.push_back("not known, for lack of -g or of an entry in `own`: the lines of " +
                    list_of({unread.begin(), unread.end()}, most));
  } else if (!absent.empty()) {
    lines.push_back("in no measured program: " + list_of({absent.begin(), absent.end()}, most));
  }
  return {lines, is_none};
}

std::string patch_command(const Report& report, const std::string& results_folder) {
  const std::string given = join_path(results_folder, report.patch);
  const std::string path = Workspace().relative(given).value_or(given);
  return shell_words({"git", "apply", path.starts_with('-') ? "./" + path : path});
}

bool TotalRow::is_over_limit() const {
  if (is_among(metric, total->too_noisy) || is_among(metric, total->moved)) return false;
  const Limit limit = value_or_empty(total->limits, metric);
  return (base && limit.grows_too_much({*base, head})) || limit.is_over_cap(head);
}

std::string TotalRow::base_text() const { return base ? with_commas(*base) : "-"; }

std::string TotalRow::head_text() const { return (total->varies ? "~" : "") + with_commas(head); }

std::string TotalRow::change_text() const {
  if (!base || *base == head) return base ? "unchanged" : "-";
  const bool is_time = is_among(metric, {instructions_metric, time_metric, "cycles"});
  const char* word = head > *base ? (is_time ? "slower" : "more") : (is_time ? "faster" : "fewer");
  return fmt::format("{} {}", *base == 0 ? "+" + with_commas(head) : percent_change(*base, head),
                     word);
}

std::string TotalRow::limit_text() const {
  if (is_among(metric, total->too_noisy)) return "too noisy to judge";
  if (is_among(metric, total->moved)) return "data has moved";
  const Limit limit = value_or_empty(total->limits, metric);
  const Limit floorless{limit.growth};
  if (base && limit.grows_too_much({*base, head})) return "over " + floorless.growth_text();
  if (limit.is_over_cap(head)) return "over the cap";
  if (base && floorless.grows_too_much({*base, head}))
    return "under the floor of " + with_commas(limit.floor);
  if (base && limit.growth) return "within " + floorless.growth_text();
  return limit.max ? "under the cap" : "";
}

std::vector<TotalRow> total_rows(const Matrix& matrix, bool every_setting) {
  std::vector<TotalRow> rows;
  for (const Total& total : matrix.totals) {
    const std::string label = case_label(total.program, total.name) +
                              (matrix.settings.size() > 1 ? ", " + total.setting : "");
    for (const auto& [metric, value] : total.metrics) {
      if (metric != instructions_metric && !total.limits.contains(metric)) continue;
      const uint64_t* base = find_value(total.baseline, metric);
      if (metric == time_metric && !total.has_news_of_time()) continue;
      rows.push_back(
          {&total, metric, label, base != nullptr ? std::optional(*base) : std::nullopt, value});
    }
  }
  const auto rank = [](const TotalRow& row) {
    return std::pair(row.is_over_limit(), std::abs(row.impact()));
  };
  std::ranges::stable_sort(rows, std::greater(), rank);
  std::set<std::tuple<std::string, std::string, std::string>> seen;
  std::erase_if(rows, [&](const TotalRow& row) {
    return !every_setting &&
           !seen.emplace(row.total->program, row.total->name, row.metric).second &&
           !row.is_over_limit();
  });
  return rows;
}

std::string totals_heading(const Matrix& matrix) {
  std::set<std::string> names;
  for (const Total& total : matrix.totals) names.insert(total.baseline_name);
  names.erase("");
  if (names.empty()) return "Totals";
  Strings workloads;
  for (const Total& total : matrix.totals) {
    if (!total.workload.empty())
      add_once(workloads, total.workload == "base" ? "its workload" : "the new workload");
  }
  return "Totals against " + (names.size() == 1 ? *names.begin() : "the golden files") +
         (workloads.empty() ? "" : ", with " + list_of(workloads, 2, "or") + " on both sides");
}

std::string line_of(const TotalRow& row) {
  Strings parts = {(row.base ? row.base_text() + " -> " : "") + row.head_text(),
                   row.base ? row.change_text() : "", row.limit_text()};
  std::erase(parts, "");
  return fmt::format("{}, {}: {}", case_label(row.total->program, row.total->name), row.metric,
                     join(parts, ", "));
}

}  // namespace samegrind
