#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <tuple>

#include "base/files.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "model/case.h"
#include "model/function_names.h"
#include "report/difference_text.h"
#include "report/overview.h"
#include "report/text.h"

namespace samegrind {
namespace {

/// Past so many lines, a group gets only its heading; past the second limit, only a count.
constexpr size_t lines_in_full = 36;
constexpr size_t lines_in_all = 50;
constexpr size_t lines_of_a_group = 22;
constexpr size_t most_details = 16;
/// A reader needs all of them, so only a list that nobody would paste is cut.
constexpr size_t most_trailers = 1000;
constexpr size_t most_split_functions = 4;

using Group = std::vector<const Finding*>;

double impact_in(const Finding* finding) { return finding->growth ? finding->growth->impact() : 0; }

/// A group is one check at one level for one program or measurement. The profiler's faults do not
/// depend on the program, so they make one group.
std::vector<Group> grouped(const Findings& findings) {
  std::map<std::string, size_t> program_order;
  std::map<std::tuple<int, Check, size_t>, Group> groups;
  for (const Finding& finding : findings) {
    const std::string program =
        judges_profiler(finding.check)
            ? ""
            : case_key(finding.program, std::string(own_measurement(finding)));
    const size_t order = program_order.try_emplace(program, program_order.size()).first->second;
    groups[{-static_cast<int>(finding.level), finding.check, order}].push_back(&finding);
  }
  std::vector<Group> result;
  result.reserve(groups.size());
  for (auto& [key, group] : groups) {
    std::stable_partition(group.begin(), group.end(), [](const Finding* f) {
      return f->check != Check::attribution || f->own || f->place.function.empty();
    });
    std::ranges::stable_sort(group, std::greater(), impact_in);
    result.push_back(std::move(group));
  }
  std::ranges::stable_sort(result, {}, [](const Group& group) {
    return std::tuple(-static_cast<int>(group[0]->level), group[0]->check, -impact_in(group[0]));
  });
  return result;
}

const std::string& function_of(const Finding* finding) { return finding->place.function; }

/// The distinct, non-empty values of a field, in order of appearance.
Strings distinct(const Group& group, const auto& field) {
  Strings values;
  std::set<std::string_view> seen = {""};
  for (const Finding* finding : group) {
    if (seen.insert(std::invoke(field, finding)).second)
      values.push_back(std::invoke(field, finding));
  }
  return values;
}

std::string place_of(const Finding& finding, const std::string& measurements) {
  if (finding.program.empty() && finding.setting.empty()) return finding.profile;
  Strings parts = {case_label(finding.program, measurements), finding.setting,
                   finding.repeat ? fmt::format("repeat {}", *finding.repeat) : ""};
  std::erase(parts, "");
  return join(parts, ", ");
}

std::string where_all_are(const std::string& results_folder) {
  if (results_folder.empty()) return "--format json lists all";
  return "all are in " + join_path(results_folder, "report.json");
}

/// Released Valgrind misattributes a few lines of libc in every run, which a user can do nothing
/// about. As warnings, those only get counted.
bool is_routine(const Finding* finding) {
  return finding->check == Check::attribution && finding->level != Level::error &&
         !finding->place.function.empty() && !finding->own;
}

class GroupWriter {
 public:
  /// Without `offers_trailer`, the caller tells how to accept a growth.
  GroupWriter(const Group& group, const std::string& results_folder, bool offers_trailer,
              Page& page)
      : group_(group),
        first_(*group.front()),
        results_folder_(results_folder),
        offers_trailer_(offers_trailer),
        page_(page) {}

  void write_heading() {
    page_.line(
        {{level_word(first_.level), first_.level == Level::error ? Colour::red : Colour::yellow},
         {fmt::format(" {}  {}", name_of(first_.check), subject())}});
  }

  void write_body() {
    if (first_.level == Level::waived) {
      const Strings functions = distinct(group_, function_of);
      page_.line("  " + shortened(group_.size() > 1 && !functions.empty() && !first_.growth
                                      ? "In " + list_of(functions, 4) + "."
                                      : message_of(first_)));
      for (const std::string& reason : distinct(group_, &Finding::waiver))
        page_.line("  Reason: " + shortened(reason));
      return;
    }
    if (first_.check == Check::dump_order || is_routine(&first_)) return;
    const Finding* example = first_.check == Check::contiguity ? write_splits() : write_messages();
    if (!example->golden.file.empty() && !contains(example->message, example->golden.file)) {
      page_.line("  Golden file: " + example->golden.file);
    }
    for (const std::string& advice : advice_) page_.line("  " + advice);
    for (const std::string& trailer :
         offers_trailer_ ? distinct(group_, &Finding::trailer) : Strings())
      page_.line("    " + trailer);
    if (!example->reproduce.empty()) page_.line("  Reproduce: " + example->reproduce);
  }

 private:
  [[nodiscard]] std::string subject() const {
    if (first_.check == Check::dump_order) {
      return fmt::format(
          "equal repeats are written in different orders in {}: a fault of the profiler",
          count_of(group_.size(), "cell"));
    }
    if (is_routine(&first_)) {
      return fmt::format("addresses in {} are misattributed: a fault of the profiler",
                         count_of(distinct(group_, function_of).size(), "library function"));
    }
    const size_t profiles = distinct(group_, &Finding::profile).size();
    if (first_.check == Check::contiguity && group_.size() > 1) {
      const bool all_kept = std::ranges::count(group_, "", &Finding::profile) == 0;
      return count_of(group_.size(), "split function") +
             (all_kept ? " in " + count_of(profiles, "profile") : "");
    }
    const Strings settings = distinct(group_, &Finding::setting);
    if (first_.program.empty() && settings.empty() && profiles > 1)
      return count_of(profiles, "profile");
    const std::string measurements = judges_profiler(first_.check)
                                         ? first_.measurement
                                         : list_of(distinct(group_, &Finding::measurement), 3);
    if (settings.size() <= 1 || first_.check == Check::attribution)
      return place_of(first_, measurements);
    return fmt::format("{}{}{}", case_label(first_.program, measurements),
                       first_.program.empty() ? "" : ", under ", list_of(settings, 4));
  }

  /// One example for each function, named own code first. Returns the first that it shows.
  const Finding* write_splits() {
    Group sorted = group_;
    std::stable_partition(sorted.begin(), sorted.end(), [](const Finding* f) { return f->own; });
    std::stable_partition(sorted.begin(), sorted.end(),
                          [](const Finding* f) { return !is_unnamed(f->place.function); });
    const Strings functions = distinct(sorted, function_of);
    for (const std::string& function : first_few(functions, most_split_functions)) {
      const Finding& example = **std::ranges::find(sorted, function, function_of);
      const auto others =
          static_cast<size_t>(std::ranges::count(sorted, function, function_of)) - 1;
      page_.line("  " + shortened(example.message));
      add_once(advice_, example.advice);
      if (group_.size() == 1 && results_folder_.empty()) continue;  // The heading has the path.
      page_.line({{fmt::format("    in {}{}", profile_path(example),
                               others == 0 ? "" : ", and " + count_of(others, "more time")),
                   Colour::faint}});
    }
    write_left_out(functions.size() - std::min(functions.size(), most_split_functions),
                   "more function");
    return sorted.front();
  }

  /// Each distinct message once, with its evidence.
  const Finding* write_messages() {
    const size_t start = page_.line_count();
    const bool by_profile =
        first_.program.empty() && distinct(group_, &Finding::profile).size() > 1;
    std::set<std::string> seen;
    size_t left_out = 0;
    for (const Finding* finding : group_) {
      if (!by_profile && !seen.insert(gist_of(*finding)).second) continue;
      if (page_.line_count() - start >= lines_of_a_group || is_routine(finding)) {
        ++left_out;
        continue;
      }
      std::string lead;
      if (by_profile) lead = finding->profile + ": ";
      const bool has_counts_by_setting =
          finding->growth && distinct(group_, &Finding::setting).size() > 1;
      if (!finding->setting.empty() &&
          (finding->setting != first_.setting || has_counts_by_setting))
        lead = finding->setting + ": ";
      if (finding->program != first_.program) lead = finding->program + ": ";
      page_.line("  " + lead + shortened(message_of(*finding)));
      write_details(*finding);
      if (offers_trailer_ || finding->trailer.empty()) add_once(advice_, finding->advice);
    }
    write_left_out(left_out, "more finding");
    return &first_;
  }

  void write_details(const Finding& finding) {
    const Strings details = details_of(finding);
    for (const std::string& detail : first_few(details, most_details)) {
      Colour colour = Colour::plain;
      if (detail.starts_with("- ")) colour = Colour::red;
      if (detail.starts_with("+ ")) colour = Colour::green;
      page_.line({{"    "}, {shortened(detail), colour}});
    }
    page_.count_rest("    ", details.size(), most_details, "more line");
    if (finding.check == Check::format && !results_folder_.empty()) {
      page_.line({{"    in " + profile_path(finding), Colour::faint}});
    }
  }

  void write_left_out(size_t count, std::string_view noun) {
    if (count > 0)
      page_.line(
          fmt::format("  And {}; {}.", count_of(count, noun), where_all_are(results_folder_)));
  }

  [[nodiscard]] std::string profile_path(const Finding& finding) const {
    if (finding.profile.empty()) return place_of(finding, finding.measurement) + " (not kept)";
    return results_folder_.empty() ? finding.profile : join_path(results_folder_, finding.profile);
  }

  const Group& group_;
  const Finding& first_;
  const std::string& results_folder_;
  bool offers_trailer_;
  Page& page_;
  Strings advice_;
};

}  // namespace

void write_findings(const Findings& findings, const std::string& results_folder, Page& page) {
  const std::vector<Group> groups = grouped(findings);
  Group all;
  for (const Group& group : groups) all.insert(all.end(), group.begin(), group.end());
  const Strings trailers = distinct(all, &Finding::trailer);
  size_t left_out = 0;
  bool hides_trailer = trailers.size() > 1;
  for (const Group& group : groups) {
    GroupWriter writer(group, results_folder, trailers.size() == 1, page);
    const bool has_room = page.line_count() < lines_in_full;
    if (page.line_count() < lines_in_all) writer.write_heading();
    if (has_room) {
      writer.write_body();
      page.gap();
    } else {
      left_out += group.size();
      hides_trailer = hides_trailer || !distinct(group, &Finding::trailer).empty();
    }
  }
  if (left_out > 0)
    page.line(fmt::format("The details of {} are left out; {}.", count_of(left_out, "finding"),
                          where_all_are(results_folder)));
  if (!hides_trailer) return;
  // In one block, so that they can be copied at once.
  page.line(accepting_advice(all));
  for (const std::string& trailer : first_few(trailers, most_trailers)) page.line("    " + trailer);
  if (trailers.size() > most_trailers)
    page.line(fmt::format("  And {}; {}.",
                          count_of(trailers.size() - most_trailers, "more trailer"),
                          where_all_are(results_folder)));
}

}  // namespace samegrind
