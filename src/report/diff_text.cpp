#include "report/diff_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/phrases.h"
#include "report/difference_text.h"
#include "report/page.h"

namespace samegrind {
namespace {

constexpr size_t lines_of_a_screen = 44;

std::string with_percent(const Change& change) {
  if (!change.changed()) return with_commas(change.before);
  return fmt::format("{} ({})", describe(change), percent_change(change.before, change.after));
}

Colour colour_of(const Change& change) {
  if (!change.changed()) return Colour::plain;
  return change.after > change.before ? Colour::red : Colour::green;
}

std::string place_of(const LineDifference& line) {
  const auto& [source, inlined] = line.place;
  std::string place = shown_path(source.file);
  if (source.line != 0) place += fmt::format(":{}", source.line);
  if (source.line == 0 && (line.address != 0 || place.empty() || place == "???"))
    place = fmt::format("+{:#x}", line.address);
  return inlined.empty() ? place : fmt::format("{} in inlined {}", place, inlined);
}

std::string title_of(const FunctionName& function) {
  const std::string_view where = function.object.empty() ? function.file : function.object;
  if (where.empty() || where == "???") return std::string(function.name);
  return fmt::format("{} ({})", function.name, file_name(where));
}

class DiffWriter {
 public:
  DiffWriter(const ProfileDiff& diff, bool all, bool colour)
      : diff_(diff), all_(all), page_(colour) {}

  std::string write() {
    if (diff_.likeness == Likeness::different || diff_.likeness == Likeness::equivalent)
      write_totals();
    size_t shown = 0;
    for (; shown < diff_.functions.size() && (all_ || page_.line_count() < lines_of_a_screen);
         ++shown) {
      page_.gap();
      write_function(diff_.functions[shown], shown == 0 && diff_.has_origin);
    }
    page_.gap();
    if (shown < diff_.functions.size()) {
      page_.line(fmt::format("And {}; --all shows everything.",
                             count_of(diff_.functions.size() - shown, "more function")));
    }
    for (const std::string& notice : diff_.notices)
      page_.line({{"note: ", Colour::faint}, {notice}});
    write_verdict();
    return page_.text();
  }

 private:
  void write_totals() {
    std::vector<Row> rows;
    for (size_t e = 0; e < diff_.events.size(); ++e) {
      const Change& total = diff_.totals[e];
      if (e == 0 || total.changed())
        rows.push_back({{diff_.events[e]}, {with_percent(total), colour_of(total)}});
    }
    page_.line(diff_.names[0] + " -> " + diff_.names[1]);
    page_.table(rows);
  }

  void write_function(const FunctionDifference& function, bool is_origin) {
    const std::string title = title_of(function.function);
    page_.line({{all_ ? title : shortened(title)},
                {is_origin ? "  <- the likely origin" : "", Colour::yellow}});
    std::string summary =
        fmt::format("{} {}", function.event.empty() ? diff_.events[0] : function.event,
                    with_percent(function.self));
    if (!function.self.changed() && !function.lines.empty())
      summary += function.only_moved ? ", on lines that only moved" : ", but on other lines";
    if (!function.in_before || !function.in_after)
      summary += ", only in " + diff_.names.at(function.in_after ? 1 : 0);
    if (function.called.changed()) {
      summary += ", called " + describe(function.called) + " times";
    } else if (function.called.after != 0) {
      summary +=
          ", called " + count_of(static_cast<uint64_t>(function.called.after), "time") + " in both";
    }
    page_.line({{"  "}, {summary, colour_of(function.self)}});
    const bool placeless = function.lines.size() == 1 && function.lines[0].place.source.line == 0 &&
                           function.lines[0].address == 0 &&
                           function.lines[0].place.inlined.empty();
    if (!placeless && (all_ || !function.only_moved))
      write_changes(function.lines, &LineDifference::cost, "more line", place_of);
    write_changes(function.calls, &CallDifference::count, "more callee",
                  [](const CallDifference& call) { return "calls " + call.callee.name; });
  }

  /// In their order; of many, only the largest.
  template <typename Item, typename Label>
  void write_changes(const std::vector<Item>& changes, Change Item::*change, std::string_view more,
                     Label label) {
    std::vector<const Item*> shown;
    shown.reserve(changes.size());
    for (const Item& item : changes) shown.push_back(&item);
    constexpr size_t most = 4;
    if (!all_ && shown.size() > most + 1) {
      std::stable_sort(shown.begin(), shown.end(),
                       [&](auto* a, auto* b) { return (a->*change).size() > (b->*change).size(); });
      shown.resize(most);
      std::sort(shown.begin(), shown.end());
    }
    for (const Item* item : shown) {
      const std::string text = label(*item);
      page_.line(fmt::format("    {}: {}", all_ ? text : shortened(text), describe(item->*change)));
    }
    if (shown.size() < changes.size()) {
      page_.line({{"    and " + count_of(changes.size() - shown.size(), more), Colour::faint}});
    }
  }

  void write_verdict() {
    const std::string functions = count_of(diff_.compared_functions, "function");
    switch (diff_.likeness) {
      case Likeness::equal:
        return page_.line({{"SAME", Colour::green}, {"  " + functions + ": the content is equal"}});
      case Likeness::block_order:
        return page_.line({{"SAME", Colour::green},
                           {"  " + functions + ": the files differ only in block order"}});
      case Likeness::equivalent:
        return page_.line(
            {{"SAME", Colour::green},
             {"  " + functions +
              (diff_.tolerated ? ": each is within the tolerance"
                               : ": the files differ, but not in what was compared")}});
      case Likeness::different:
        return page_.line(
            {{"DIFFERENT", Colour::red},
             {fmt::format("  {} of {}", with_commas(diff_.functions.size()), functions)}});
    }
  }

  const ProfileDiff& diff_;
  bool all_;
  Page page_;
};

}  // namespace

std::string text_of(const ProfileDiff& diff, bool all, bool colour) {
  return DiffWriter(diff, all, colour).write();
}

}  // namespace samegrind
