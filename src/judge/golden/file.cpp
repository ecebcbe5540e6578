#include "judge/golden/file.h"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "base/error.h"
#include "base/escape.h"
#include "base/keys.h"
#include "base/phrases.h"

namespace samegrind {
namespace {

/// Version 1 has the same lines, but says nothing of static initialisers and of calls through
/// stubs. Version 2 marks no total as pinned.
constexpr uint64_t golden_version = counting_version;

/// Adds what makes `now` of `base`, as paragraphs. With an empty base, that is all of it.
void add_changes(const Snapshot& base, const Snapshot& now, Strings& paragraphs) {
  Strings last;
  for (const std::string& name : keys_of_both(base.functions, now.functions)) {
    const GoldenFunction* function = find_value(now.functions, name);
    if (function == nullptr) {
      last.push_back("no-function: " + name);
    } else if (!base.functions.contains(name) || base.functions.at(name) != *function) {
      paragraphs.push_back(join(golden_lines(name, *function), "\n"));
    }
  }
  for (const std::string& name : keys_of_both(base.library, now.library)) {
    const uint64_t* cost = find_value(now.library, name);
    if (cost == nullptr) {
      last.push_back("no-library: " + name);
    } else if (!base.library.contains(name) || base.library.at(name) != *cost) {
      last.push_back(golden_library_line(name, *cost));
    }
  }
  if (!last.empty()) paragraphs.push_back(join(last, "\n"));
}

std::string total_line(const std::string& setting, const Golden::TotalLine& total) {
  const Metrics& metrics = total.metrics;
  Strings counts;
  for (const std::string& metric : metric_names()) {
    if (metrics.contains(metric))
      counts.push_back(fmt::format("{} {}", metrics.at(metric), metric));
  }
  if (total.is_pinned) counts.emplace_back("pinned");
  return fmt::format("total: {} = {}", setting, join(counts, ", "));
}

class GoldenParser {
 public:
  explicit GoldenParser(const std::string& path) { golden_.path = path; }

  Golden parse(std::string_view text) {
    for (text = without_byte_order_mark(text); !text.empty();) {
      ++line_;
      const std::string_view line = take_line(text);
      if (!trim(line).empty() && !trim(line).starts_with('#')) read_line(line);
    }
    if (!has_version_) throw error("not a golden file: it has no \"version:\" line");
    if (!has_level_) throw error("the golden file has no \"level:\" line");
    return std::move(golden_);
  }

 private:
  [[nodiscard]] Error error(const std::string& cause) const {
    return input_error(fmt::format("{}:{}: {}", golden_.path, std::max<uint64_t>(line_, 1), cause));
  }

  [[nodiscard]] uint64_t number(std::string_view text) const {
    if (const std::optional<uint64_t> value = parse_number(trim(text))) return *value;
    throw error("expected a whole number, found " + in_quotes(trim(text)));
  }

  void read_line(std::string_view line) {
    if (line.starts_with("<<<<<<<"))
      throw error("a merge conflict; resolve it, or run with --update");
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos)
      throw error("expected \"key: value\", found " + in_quotes(line));
    const std::string key(trim(line.substr(0, colon)));
    const std::string value(trim(line.substr(colon + 1)));
    if (value.empty()) throw error(in_quotes(key) + " has no value");
    if (key == "version" || !has_version_) {
      read_version(key, value);
    } else if (key == "blocks" || key == "cost" || key == "calls" || key == "inlines") {
      if (function_ == nullptr) throw error(in_quotes(key) + " stands outside a function");
      read_property(key, value, line.substr(0, line.find_first_not_of(" \t")));
    } else {
      function_ = nullptr;
      read_entry(key, value);
    }
  }

  void read_version(const std::string& key, const std::string& value) {
    if (key != "version") throw error("not a golden file: it does not begin with \"version:\"");
    golden_.version = number(value);
    if (golden_.version == 0 || golden_.version > golden_version) {
      throw error(fmt::format("this samegrind reads golden files up to version {}, not {}",
                              golden_version, value));
    }
    has_version_ = true;
  }

  void read_entry(const std::string& key, const std::string& value) {
    constexpr std::string_view fact = "toolchain ";
    if (key == "level") {
      const Strings names = golden_level_names();
      const auto level = std::ranges::find(names, value);
      if (level == names.end()) throw error("unknown level" + suggestion(value, names));
      golden_.level = static_cast<GoldenLevel>(level - names.begin());
      has_level_ = true;
    } else if (key.starts_with(fact)) {
      golden_.toolchain.set_fact(key.substr(fact.size()), value);
    } else if (key == "setting") {
      const auto [it, is_new] = golden_.settings.emplace(value, golden_.common);
      if (!is_new) throw error("a second section for " + in_quotes(value));
      snapshot_ = &it->second;
      seen_.clear();
    } else if (key == "function") {
      require_new("function " + value);
      function_ = &(snapshot_->functions[value] = {});
      golden_.lines.try_emplace(value, line_);
      inline_path_.clear();
    } else if (key == "library") {
      const size_t equals = value.rfind(" = ");
      if (equals == std::string::npos) throw error("expected \"library: OBJECT FUNCTION = COST\"");
      require_new("library " + value.substr(0, equals));
      snapshot_->library[value.substr(0, equals)] = number(value.substr(equals + 3));
    } else if (key == "measurement") {
      require_new("the measurement " + value);
      measurement_ = value;
    } else if (key == "total") {
      read_total(value);
    } else if (key == "no-function") {
      snapshot_->functions.erase(value);
    } else if (key == "no-library") {
      snapshot_->library.erase(value);
    } else {
      throw error(
          fmt::format("unknown key {}{}", in_quotes(key),
                      suggestion(key, {"level", "function", "blocks", "cost", "calls", "inlines",
                                       "library", "setting", "measurement", "total"})));
    }
  }

  void read_total(const std::string& value) {
    const auto malformed = [&] {
      return error(
          "expected \"total: SETTING = COUNT METRIC, COUNT METRIC\", with digits alone in a count");
    };
    const size_t equals = value.rfind('=');
    if (equals == std::string::npos) throw malformed();
    const std::string setting(trim(value.substr(0, equals)));
    require_new(fmt::format("the total{} under {}",
                            measurement_.empty() ? "" : " of " + measurement_, setting));
    Golden::TotalLine& total = golden_.totals[measurement_][setting] = {.line = line_};
    Metrics& metrics = total.metrics;
    for (const std::string& count : split(value.substr(equals + 1), ",")) {
      const Strings words = split(count, " \t");
      if (words == Strings{"pinned"}) {
        total.is_pinned = true;
        continue;
      }
      if (words.size() != 2) throw malformed();
      if (!is_among(words[1], metric_names()))
        throw error("unknown metric " + in_quotes(words[1]) + suggestion(words[1], metric_names()));
      if (!metrics.emplace(words[1], number(words[0])).second)
        throw error("a second count of " + words[1]);
    }
    if (metrics.empty()) throw malformed();
  }

  void read_property(const std::string& key, const std::string& value, std::string_view indent) {
    if (key == "blocks") {
      if (number(value) != 1) throw error("a function has one block; a split is never recorded");
    } else if (key == "cost") {
      if (std::exchange(function_->cost, number(value)))
        throw error("a second cost for one function");
    } else if (key == "calls") {
      const size_t times = value.rfind(" x ");
      std::optional<uint64_t> count;
      if (times != std::string::npos) count = number(value.substr(times + 3));
      if (!function_->calls.emplace(trim(value.substr(0, times)), count).second) {
        throw error("a second line for calls to " + in_quotes(value.substr(0, times)));
      }
    } else {
      // Any deeper indentation nests, so an editor may change its width.
      while (!inline_path_.empty() && indents_[inline_path_.size() - 1] >= indent.size()) {
        inline_path_.pop_back();
      }
      indents_.resize(inline_path_.size());
      indents_.push_back(indent.size());
      inline_path_.push_back(value);
      function_->inlines.insert(inline_path_);
    }
  }

  void require_new(const std::string& entry) {
    if (!seen_.insert(entry).second) throw error("a second entry for " + entry);
  }

  Golden golden_;
  Snapshot* snapshot_ = &golden_.common;
  GoldenFunction* function_ = nullptr;
  std::string measurement_;
  std::set<std::string> seen_;
  Strings inline_path_;
  std::vector<size_t> indents_;
  uint64_t line_ = 0;
  bool has_version_ = false;
  bool has_level_ = false;
};

}  // namespace

std::string golden_text(const Golden& golden) {
  Strings header = {"# A golden file of samegrind; `samegrind run --update` rewrites it.",
                    fmt::format("version: {}", golden.version),
                    fmt::format("level: {}", name_of(golden.level))};
  for (const auto& [fact, value] : golden.toolchain.facts()) {
    header.push_back(fmt::format("toolchain {}: {}", fact, value));
  }
  Strings paragraphs = {join(header, "\n")};
  Strings totals;
  for (const auto& [measurement, lines] : golden.totals) {
    if (!measurement.empty()) totals.push_back("measurement: " + measurement);
    for (const auto& [setting, total] : lines)
      totals.push_back((measurement.empty() ? "" : "  ") + total_line(setting, total));
  }
  if (!totals.empty()) paragraphs.push_back(join(totals, "\n"));
  add_changes({}, golden.common, paragraphs);
  for (const auto& [setting, snapshot] : golden.settings) {
    paragraphs.push_back("setting: " + setting);
    add_changes(golden.common, snapshot, paragraphs);
  }
  return join(paragraphs, "\n\n") + "\n";
}

Golden parse_golden(std::string_view text, const std::string& path) {
  return GoldenParser(path).parse(text);
}

std::string without_conflicts(std::string_view text) {
  std::string result;
  for (bool in_conflict = false, other_side = false; !text.empty();) {
    const std::string_view line = take_line(text);
    if (line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>")) {
      in_conflict = line[0] == '<';
      other_side = false;
    } else if (in_conflict && (line.starts_with("=======") || line.starts_with("|||||||"))) {
      other_side = true;
    } else if (!other_side) {
      result.append(line).push_back('\n');
    }
  }
  return result;
}

bool is_from_later_version(std::string_view text) {
  constexpr std::string_view key = "version:";
  for (text = without_byte_order_mark(text); !text.empty();) {
    const std::string_view line = trim(take_line(text));
    if (line.starts_with(key)) return parse_number(trim(line.substr(key.size()))) > golden_version;
  }
  return false;
}

std::string section_name(const std::string& setting) {
  std::string name = printable(setting);
  return trim(name) == name ? name : fmt::format("\"{}\"", name);
}

bool Golden::has_old_counts(bool of_one_process) const {
  return version < (of_one_process ? 2 : golden_version);
}

const Snapshot& Golden::under(const std::string& setting) const {
  const auto it = settings.find(section_name(setting));
  return it == settings.end() ? common : it->second;
}

Strings golden_lines(const std::string& name, const GoldenFunction& function) {
  Strings lines = {"function: " + name, "  blocks: 1"};
  if (function.cost) lines.push_back(golden_cost_line(*function.cost));
  for (const auto& [callee, count] : function.calls)
    lines.push_back(golden_call_line(callee, count));
  for (const Strings& path : function.inlines) lines.push_back(golden_inline_line(path));
  return lines;
}

std::string golden_cost_line(uint64_t cost) { return fmt::format("  cost: {}", cost); }

std::string golden_call_line(const std::string& callee, std::optional<uint64_t> count) {
  return count ? fmt::format("  calls: {} x {}", callee, *count) : "  calls: " + callee;
}

std::string golden_inline_line(const Strings& path) {
  return fmt::format("{:{}}inlines: {}", "", 2 * path.size(), path.back());
}

std::string golden_library_line(const std::string& name, uint64_t cost) {
  return fmt::format("library: {} = {}", name, cost);
}

bool says_the_same(std::string_view text, const Golden& golden) {
  try {
    Golden stored = parse_golden(text, golden.path);
    stored.version = golden.version;
    return golden_text(stored) == golden_text(golden);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace samegrind
