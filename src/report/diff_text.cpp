#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/phrases.h"
#include "report/difference_text.h"
#include "report/page.h"
#include "report/text.h"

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

void write_totals(const ProfileDiff& diff, Page& page) {
  std::vector<Row> rows;
  for (size_t e = 0; e < diff.events.size(); ++e) {
    const Change& total = diff.totals[e];
    if (e == 0 || total.changed())
      rows.push_back({{diff.events[e]}, {with_percent(total), colour_of(total)}});
  }
  page.line(diff.names[0] + " -> " + diff.names[1]);
  page.table(rows);
}

/// In their order; of many, only the largest.
template <typename Item, typename Label>
void write_changes(const std::vector<Item>& changes, Change Item::*change, std::string_view more,
                   Label label, bool all, Page& page) {
  std::vector<const Item*> shown;
  shown.reserve(changes.size());
  for (const Item& item : changes) shown.push_back(&item);
  constexpr size_t most = 4;
  if (!all && shown.size() > most + 1) {
    std::ranges::stable_sort(shown, std::greater(),
                             [&](auto* item) { return (item->*change).size(); });
    shown.resize(most);
    std::ranges::sort(shown);
  }
  for (const Item* item : shown) {
    const std::string text = label(*item);
    page.line(fmt::format("    {}: {}", all ? text : shortened(text), describe(item->*change)));
  }
  if (shown.size() < changes.size()) {
    page.line({{"    and " + count_of(changes.size() - shown.size(), more), Colour::faint}});
  }
}

void write_function(const ProfileDiff& diff, const FunctionDifference& function, bool all,
                    Page& page) {
  const bool is_origin = diff.has_origin && &function == diff.functions.data();
  const std::string title = title_of(function.function);
  page.line({{all ? title : shortened(title)},
             {is_origin ? "  <- the likely origin" : "", Colour::yellow}});
  std::string summary =
      fmt::format("{} {}", function.event.empty() ? diff.events[0] : function.event,
                  with_percent(function.self));
  if (!function.self.changed() && !function.lines.empty())
    summary += function.only_moved ? ", on lines that only moved" : ", but on other lines";
  if (!function.in_before || !function.in_after)
    summary += ", only in " + diff.names.at(function.in_after ? 1 : 0);
  if (function.called.changed()) {
    summary += ", called " + describe(function.called) + " times";
  } else if (function.called.after != 0) {
    summary +=
        ", called " + count_of(static_cast<uint64_t>(function.called.after), "time") + " in both";
  }
  page.line({{"  "}, {summary, colour_of(function.self)}});
  const bool placeless = function.lines.size() == 1 && function.lines[0].place.source.line == 0 &&
                         function.lines[0].address == 0 && function.lines[0].place.inlined.empty();
  if (!placeless && (all || !function.only_moved))
    write_changes(function.lines, &LineDifference::cost, "more line", place_of, all, page);
  write_changes(
      function.calls, &CallDifference::count, "more callee",
      [](const CallDifference& call) { return "calls " + call.callee.name; }, all, page);
}

void write_verdict(const ProfileDiff& diff, Page& page) {
  const std::string functions = count_of(diff.compared_functions, "function");
  if (diff.likeness == Likeness::different)
    return page.line({{"DIFFERENT", Colour::red},
                      {fmt::format("  {} of {}", with_commas(diff.functions.size()), functions)}});
  const char* how = diff.likeness == Likeness::equal ? "the content is equal"
                    : diff.likeness == Likeness::block_order
                        ? "the files differ only in block order"
                    : diff.tolerated ? "each is within the tolerance"
                                     : "the files differ, but not in what was compared";
  page.line({{"SAME", Colour::green}, {fmt::format("  {}: {}", functions, how)}});
}

}  // namespace

std::string text_of(const ProfileDiff& diff, const TextOptions& options) {
  Page page(options.colour);
  if (diff.likeness == Likeness::different || diff.likeness == Likeness::equivalent)
    write_totals(diff, page);
  size_t left = diff.functions.size();
  for (const FunctionDifference& function : diff.functions) {
    if (!options.all && page.line_count() >= lines_of_a_screen) break;
    page.gap();
    write_function(diff, function, options.all, page);
    --left;
  }
  page.gap();
  if (left > 0) page.line("And " + count_of(left, "more function") + "; --all shows everything.");
  for (const std::string& notice : diff.notices) page.note(notice);
  write_verdict(diff, page);
  return page.text();
}

}  // namespace samegrind
