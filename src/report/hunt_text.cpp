#include <fmt/format.h>

#include <algorithm>

#include "base/escape.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "report/hunt_words.h"
#include "report/text.h"

namespace samegrind {
namespace {

class HuntWriter {
 public:
  HuntWriter(const HuntReport& report, const TextOptions& options)
      : report_(report), options_(options), page_(options.colour) {}

  std::string write() {
    write_findings(report_.findings, options_.results_folder, page_);
    for (const ProgramHunt& hunt : report_.programs) write_program(hunt);
    page_.line({verdict_of(report_), {"  " + summary_of(report_)}});
    return page_.text();
  }

 private:
  void line(const std::string& text) { page_.line("  " + shortened(text)); }

  void write_program(const ProgramHunt& hunt) {
    for (const Cause& cause : hunt.causes) write_cause(hunt, cause);
    for (const Cause& effect : hunt.library_effects) {
      page_.line(
          {{"NOTE", Colour::faint},
           {fmt::format(" {}  {}: costs move only inside libraries; own code does the same work",
                        name_of(effect.source), hunt.label())}});
      for (const std::string& text : explanation_of(effect)) line(text);
      line(effect.source == Source::cpu_features
               ? "That is no flake, but it moves the total. --whole-process counts it."
               : effect.advice());
      page_.gap();
    }
    if (report_.function.empty()) write_outcomes(hunt);
    for (const std::string& text : what_was_tried(report_, hunt)) page_.line(text);
    for (const std::string& notice : hunt.notices)
      page_.note((report_.programs.size() > 1 ? hunt.label() + ": " : "") + notice);
    page_.gap();
  }

  void write_cause(const ProgramHunt& hunt, const Cause& cause) {
    const bool layout = cause.source == Source::profiler_layout;
    if (layout && cause.level != Level::error) {
      page_.line({{"WARN", Colour::yellow},
                  {fmt::format(" profiler-layout  {}: Valgrind splits {} in some profiles, which "
                               "is its own fault and changes no total",
                               hunt.label(), shortened(cause.culprit.function))}});
      return page_.gap();
    }
    page_.line({{cause.proved ? "PROVED" : "UNPROVED", cause.proved ? Colour::red : Colour::yellow},
                {" " + heading_of(hunt, cause)}});
    for (const RaceStep& step : cause.story) {
      for (const std::string& sentence : sentences_of(step)) page_.line("    " + sentence);
    }
    for (const std::string& text : explanation_of(cause)) line(text);
    line(cause.advice());
    if (cause.profiles.size() == 2 && !layout) {
      page_.line("  Profiles: " +
                 shell_words({join_path(options_.results_folder, cause.profiles[0]),
                              join_path(options_.results_folder, cause.profiles[1])}));
    }
    page_.line("  Reproduce: " + cause.reproduce);
    if (cause.fails)
      line(
          "With --gdb too, that stops just before the failure, and waits for gdb in another "
          "terminal.");
    page_.gap();
  }

  void write_outcomes(const ProgramHunt& hunt) {
    std::vector<OutcomeCount> outcomes = hunt.outcomes;
    if (outcomes.size() < 2) return;
    const auto runs = [](const OutcomeCount& o) { return o.as_is + o.pinned + o.varied; };
    std::ranges::stable_sort(outcomes, std::greater(), runs);
    page_.line(fmt::format("{}: {} in {}", hunt.label(), count_of(outcomes.size(), "outcome"),
                           count_of(hunt.runs, "run")));
    std::vector<Row> rows = {{{report_.whole_process ? "  instructions" : "  own instructions"},
                              {"output"},
                              {"ending"},
                              {"as is"},
                              {"pinned"},
                              {"varied"}}};
    constexpr size_t most = 6;
    for (const OutcomeCount& o : first_few(outcomes, most)) {
      rows.push_back({{"  " + with_commas(o.instructions)},
                      {fmt::format("#{}", o.output)},
                      {replace_all(o.ending, "exited with ", "")},
                      {with_commas(o.as_is)},
                      {with_commas(o.pinned)},
                      {with_commas(o.varied)}});
    }
    page_.table(rows);
    page_.count_rest("  ", outcomes.size(), most, "more outcome");
  }

  const HuntReport& report_;
  const TextOptions& options_;
  Page page_;
};

}  // namespace

std::string text_of(const HuntReport& report, const TextOptions& options) {
  return HuntWriter(report, options).write();
}

}  // namespace samegrind
