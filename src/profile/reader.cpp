// Divides a file into parts and reads their headers; body_reader.cpp reads the rest.
//
// Producers disagree on where a part begins. Callgrind repeats the whole header for each thread
// but only `part:` for each dump, and Xdebug appends whole files. So any header line that follows a
// body begins a new part, which inherits the columns of the one before.
#include "profile/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/phrases.h"
#include "profile/body_reader.h"

namespace samegrind {
namespace {

constexpr std::string_view format_marker = "# callgrind format";

bool is_header_key(std::string_view key) {
  constexpr auto keys =
      std::to_array<std::string_view>({"version", "creator", "pid", "cmd", "part", "thread", "desc",
                                       "positions", "events", "event"});
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

/// Blank lines, comments, and the rule that Xdebug draws between appended files.
bool is_filler(std::string_view line) {
  return trim(line).empty() || line[0] == '#' || line.starts_with("====");
}

/// The letters that begin the line.
std::string_view key_of(std::string_view line) {
  size_t size = 0;
  while (size < line.size() && line[size] >= 'a' && line[size] <= 'z') ++size;
  return line.substr(0, size);
}

class FileReader {
 public:
  FileReader(std::string_view text, Detail detail)
      : rest_(without_byte_order_mark(text)), detail_(detail) {}

  Reading read() {
    try {
      while (!rest_.empty()) {
        ++line_number_;
        read_line(take_line(rest_));
      }
      reading_.cut_short = true;  // Unless the last part proves complete.
      end_part();
      reading_.cut_short = false;
    } catch (const SyntaxError& error) {
      reading_.problems.push_back({line_number_, error.what()});
      reading_.whole = false;
    }
    reading_.profile.names = names_.release();
    return std::move(reading_);
  }

 private:
  void read_line(std::string_view line) {
    const char first = line.empty() ? '#' : line[0];
    if ((first >= '0' && first <= '9') || first == '+' || first == '-' || first == '*') {
      body().read_cost_line(line);
      return;
    }
    const std::string_view key = key_of(line);
    const char separator = key.empty() || key.size() == line.size() ? '\0' : line[key.size()];
    if (separator == '=') {
      body().read_specification(key, line.substr(key.size() + 1), line_number_);
    } else if (separator == ':') {
      read_header(key, trim(line.substr(key.size() + 1)));
    } else if (!is_filler(line)) {
      throw SyntaxError("not a line of a profile: " + in_quotes(line));
    }
  }

  BodyReader& body() {
    if (!body_) {
      if (part_.events.empty()) throw SyntaxError("the body begins before any events: line");
      part_.totals.resize(part_.events.size());
      body_.emplace(part_, names_,
                    BodyReader::Options{from_callgrind(), detail_ == Detail::records});
    }
    return *body_;
  }

  void read_header(std::string_view key, std::string_view value) {
    if (body_) body_->finish();
    if (key == "totals") {
      state_.totals = read_costs(value);
      state_.totals_line = line_number_;
    } else if (key == "summary") {
      // It may differ from the self costs in either direction, so it proves nothing.
      state_.has_summary = true;
    } else if (is_header_key(key)) {
      const bool totals_closed_it = state_.totals && from_callgrind();
      if (body_ || totals_closed_it || (key == "part" && state_.has_number)) end_part();
      read_part_header(key, value);
    } else if (body_ && from_callgrind()) {
      throw SyntaxError("unknown header " + in_quotes(std::string(key) + ":"));
    }
  }

  void read_part_header(std::string_view key, std::string_view value) {
    if (key == "version") {
      if (!value.starts_with('0') && value != "1" && !value.starts_with("1.")) {
        throw SyntaxError(fmt::format("format version {} is not supported", in_quotes(value)));
      }
    } else if (key == "creator") {
      reading_.profile.creator = value;
      if (from_callgrind()) names_.expect_callgrind();
    } else if (key == "cmd") {
      reading_.profile.command = value;
      if (from_callgrind()) skip_rest_of_command();
    } else if (key == "part") {
      state_.has_number = true;
      part_.number = parse_number(value).value_or(1);
    } else if (key == "thread") {
      part_.thread = Fields(value).number("a thread number");
    } else if (key == "desc") {
      part_.final = part_.final || value == "Trigger: Program termination";
    } else if (key == "events") {
      part_.events = split(value, " \t");
      if (part_.events.empty()) throw SyntaxError("events: names no event");
    } else if (key == "positions") {
      read_positions(value);
    }
  }

  void read_positions(std::string_view value) {
    part_.positions = split(value, " \t");
    for (const std::string& column : part_.positions) {
      if (column != "instr" && column != "bb" && column != "line") {
        throw SyntaxError(fmt::format("unknown position {}{}", in_quotes(column),
                                      suggestion(column, {"instr", "bb", "line"})));
      }
    }
  }

  /// Callgrind writes arguments as they are, line breaks included, and then `part:`.
  void skip_rest_of_command() {
    if (rest_.starts_with("part:")) return;
    const size_t end = rest_.substr(0, rest_.find("\nevents:")).rfind("\npart: ");
    if (end == std::string_view::npos) return;
    const std::string_view skipped = rest_.substr(0, end + 1);
    line_number_ += static_cast<uint64_t>(std::count(skipped.begin(), skipped.end(), '\n'));
    rest_.remove_prefix(skipped.size());
  }

  static std::vector<uint64_t> read_costs(std::string_view value) {
    std::vector<uint64_t> costs;
    for (Fields fields(value); !fields.empty();) costs.push_back(fields.number("a cost"));
    return costs;
  }

  void end_part() {
    if (body_) body_->finish();
    body_.reset();
    if (from_callgrind() && !state_.totals && (state_.has_summary || part_.blocks.empty())) {
      throw SyntaxError("the profile is cut short: a part has no totals: line");
    }
    if (part_.events.empty()) throw SyntaxError("the profile has no events: line");
    part_.totals.resize(part_.events.size());
    if (state_.totals) compare_totals(*state_.totals);
    Part next{.events = part_.events, .positions = part_.positions};
    reading_.profile.parts.push_back(std::exchange(part_, std::move(next)));
    state_ = {};
    names_.start_part();
  }

  void compare_totals(std::vector<uint64_t> claimed) {
    if (claimed.size() > part_.events.size()) {
      reading_.problems.push_back(
          {state_.totals_line, "totals: has more costs than events: declares"});
      return;
    }
    claimed.resize(part_.events.size());
    const auto [wrong, sum] = std::mismatch(claimed.begin(), claimed.end(), part_.totals.begin());
    if (wrong == claimed.end()) return;
    reading_.problems.push_back(
        {state_.totals_line,
         fmt::format("totals: gives {} for {}, but the self costs add up to {}", *wrong,
                     part_.events[static_cast<size_t>(wrong - claimed.begin())], *sum)});
  }

  [[nodiscard]] bool from_callgrind() const { return reading_.profile.from_callgrind(); }

  struct PartState {
    bool has_number = false;
    bool has_summary = false;
    std::optional<std::vector<uint64_t>> totals;
    uint64_t totals_line = 0;
  };

  std::string_view rest_;
  Detail detail_;
  uint64_t line_number_ = 0;
  Reading reading_;
  NameTable names_;
  Part part_;
  PartState state_;
  std::optional<BodyReader> body_;
};

}  // namespace

bool looks_like_profile(std::string_view text) {
  text = without_byte_order_mark(text);
  if (text.starts_with(format_marker)) return true;
  // `version: 1` alone proves nothing: suite files begin so too.
  for (bool first = true; !text.empty();) {
    const std::string_view line = take_line(text);
    if (is_filler(line)) continue;
    for (const std::string_view sure : {"events:", "creator:", "fl=", "fn=", "ob="}) {
      if (line.starts_with(sure)) return true;
    }
    if (std::exchange(first, false) && !is_header_key(line.substr(0, line.find(':')))) break;
  }
  return false;
}

Reading read_profile(std::string_view text, Detail detail) {
  return FileReader(text, detail).read();
}

}  // namespace samegrind
