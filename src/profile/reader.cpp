// Divides a file into parts and reads their headers; body_reader.cpp reads the rest.
//
// Producers disagree on where a part begins. Callgrind repeats the whole header for each thread
// but only `part:` for each dump, and Xdebug appends whole files. So any header line that follows a
// body begins a new part, which inherits the columns of the one before.
#include "profile/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <exception>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/gzip.h"
#include "base/phrases.h"
#include "profile/body_reader.h"
#include "profile/events.h"
#include "profile/limits.h"

namespace samegrind {
namespace {

constexpr std::string_view format_marker = "# callgrind format";

bool is_header_key(std::string_view key) {
  constexpr auto keys =
      std::to_array<std::string_view>({"version", "creator", "pid", "cmd", "part", "thread", "desc",
                                       "positions", "events", "event"});
  return std::ranges::find(keys, key) != keys.end();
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
  FileReader(LineReader& lines, Detail detail) : lines_(lines), detail_(detail) {}

  Reading read() {
    try {
      const std::string_view start = lines_.peek(3);
      lines_.skip(start.size() - without_byte_order_mark(start).size());
      for (std::string_view line; lines_.next(line);) {
        read_line(line);
        // Digits, `*`, `+` and `-` come before the letters.
        if (!body_ || *lines_.buffered() > '9') continue;
        const auto [bytes, count] = body_->read_plain_lines(lines_.buffered());
        lines_.skip_lines(bytes, count);
      }
      reading_.has_sum = state_.has_summary || state_.totals;
      reading_.cut_short = true;  // Unless the last part proves complete.
      end_part();
      require_last_dump();
      reading_.cut_short = false;
    } catch (const SyntaxError& error) {
      stop(error);
    } catch (const GzipError& error) {
      stop(error);
    } catch (const LimitError& error) {
      stop(error);
      reading_.past_limit = true;
    }
    number_threads();
    profile_.names = names_.release();
    profile_.line_count = lines_.number();
    return std::move(reading_);
  }

 private:
  void stop(const std::exception& error) {
    reading_.problems.push_back({lines_.number(), error.what()});
    reading_.whole = false;
  }

  /// CodSpeed's fork writes the kernel's id of a thread, which for the first is the process id.
  /// Those differ in every run, so they get the numbers that Valgrind gives otherwise.
  void number_threads() {
    std::map<uint64_t, std::map<uint64_t, uint64_t>> numbers;
    for (size_t i = 0; i < profile_.parts.size(); ++i) {
      if (profile_.parts[i].thread == pids_[i] && pids_[i] != 0)
        numbers[pids_[i]] = {{pids_[i], 1}};
    }
    // A released Valgrind's second thread has the process id where that is 2.
    for (size_t i = 0; i < profile_.parts.size(); ++i) {
      if (profile_.parts[i].thread == 1) numbers.erase(pids_[i]);
    }
    for (size_t i = 0; i < profile_.parts.size(); ++i) {
      const auto known = numbers.find(pids_[i]);
      uint64_t& thread = profile_.parts[i].thread;
      if (known != numbers.end())
        thread = known->second.try_emplace(thread, known->second.size() + 1).first->second;
    }
  }

  void read_line(std::string_view line) {
    if (line.empty()) return;
    const char first = line[0];
    // Digits, `*`, `+` and `-` are neighbours in ASCII.
    if (first >= '*' && first <= '9') return body().read_cost_line(line);
    const std::string_view key = key_of(line);
    const char separator = key.empty() || key.size() == line.size() ? '\0' : line[key.size()];
    if (separator == '=') {
      body().read_specification(key, line.substr(key.size() + 1), lines_.number());
      constexpr size_t most_oddities = 10;
      if (names_.has_oddity() && reading_.oddities.size() < most_oddities)
        reading_.oddities.push_back({lines_.number(), names_.take_oddity()});
    } else if (separator == ':') {
      read_header(key, trim(line.substr(key.size() + 1)));
    } else if (!is_filler(line)) {
      read_odd_line(line);
    }
  }

  /// Files that were joined keep their byte-order marks, and people indent.
  void read_odd_line(std::string_view line) {
    const std::string_view bare = trim(without_byte_order_mark(trim(line)));
    if (bare.size() == line.size() || without_byte_order_mark(bare) != bare) {
      throw SyntaxError("not a line of a profile: " + in_quotes(line));
    }
    read_line(bare);
  }

  BodyReader& body() { return body_ ? *body_ : begin_body(); }

  BodyReader& begin_body() {
    if (part_.events.empty()) throw SyntaxError("the body begins before any events: line");
    part_.totals.resize(part_.events.size());
    return body_.emplace(part_, names_,
                         BodyReader::Options{profile_.from_callgrind(), profile_.signed_costs,
                                             detail_ == Detail::records});
  }

  void read_header(std::string_view key, std::string_view value) {
    if (body_) body_->finish();
    if (key == "totals") {
      state_.totals = read_costs(value);
      state_.totals_line = lines_.number();
    } else if (key == "summary") {
      // It may differ from the self costs in either direction, so it proves nothing.
      state_.has_summary = true;
    } else if (is_header_key(key)) {
      const bool closed = state_.totals && profile_.from_callgrind();
      if (body_ || closed || (key == "part" && state_.has_number)) end_part();
      read_part_header(key, value);
    } else if (body_ && profile_.from_callgrind()) {
      throw SyntaxError("unknown header " + in_quotes(std::string(key) + ":"));
    }
  }

  void read_part_header(std::string_view key, std::string_view value) {
    if (key == "version") {
      if (!value.starts_with('0') && value != "1" && !value.starts_with("1.")) {
        throw SyntaxError(fmt::format("format version {} is not supported", in_quotes(value)));
      }
      // Early versions of Xdebug, and only they, wrote this instead of their name.
      if (value == "0.9.6" && profile_.creator.empty()) read_creator("xdebug");
    } else if (key == "creator") {
      read_creator(value);
    } else if (key == "cmd") {
      profile_.command = value;
      if (profile_.from_callgrind()) skip_rest_of_command();
    } else if (key == "pid") {
      pid_ = parse_decimal_or_hex(value).value_or(0);
    } else if (key == "part") {
      state_.has_number = true;
      part_.number = parse_decimal_or_hex(value).value_or(1);
    } else if (key == "thread") {
      const std::optional<uint64_t> thread = parse_decimal_or_hex(value);
      if (!thread) throw SyntaxError("expected a thread number, found " + in_quotes(value));
      part_.thread = *thread;
    } else if (key == "desc") {
      read_description(value);
    } else if (key == "event") {
      read_definition(value);
    } else if (key == "events") {
      read_events(value);
    } else if (key == "positions") {
      read_positions(value);
    }
  }

  void read_creator(std::string_view value) {
    first_part_of_file_ = profile_.parts.size();
    if (profile_.parts.empty()) {
      profile_.creator = value;
      decide_on_signs();
    } else if (Profile::is_like_callgrind(value) != profile_.from_callgrind()) {
      throw SyntaxError("profiles of Callgrind and of another producer are joined here");
    }
    if (profile_.from_callgrind()) names_.expect_callgrind();
  }

  /// Xdebug counts freed memory, and cg_diff subtracts one profile from another.
  void decide_on_signs() {
    const auto compared = [](const std::string& text) {
      return text.starts_with("Files compared");
    };
    profile_.signed_costs = lower_case(profile_.creator).starts_with("xdebug") ||
                            std::ranges::any_of(profile_.descriptions, compared);
  }

  void read_description(std::string_view value) {
    const std::string_view type = value.substr(0, value.find(':'));
    if (type == "Trigger")
      part_.trigger = trim(value.substr(std::min(value.size(), type.size() + 1)));
    if (!profile_.parts.empty() || profile_.descriptions.size() >= limit::events) return;
    if (type == "Files compared" || type.ends_with(" cache"))
      profile_.descriptions.emplace_back(value);
    decide_on_signs();
  }

  void read_definition(std::string_view value) {
    EventDefinition definition = parse_event_definition(value);
    std::erase_if(profile_.definitions, [&](auto& known) { return known.name == definition.name; });
    profile_.definitions.push_back(std::move(definition));
    require_few_events(profile_.definitions.size());
  }

  void read_events(std::string_view value) {
    constexpr size_t longest = limit::events * limit::event_name_bytes;
    if (value.size() > longest) throw LimitError("the events: line is longer than 64 KiB");
    part_.events = split(value, " \t\r");
    if (part_.events.empty()) throw SyntaxError("events: names no event");
    std::set<std::string_view> seen;
    for (const std::string& event : part_.events) {
      if (!seen.insert(event).second)
        throw SyntaxError("events: names " + in_quotes(event) + " twice");
      require_few_events(std::max(seen.size(), totals_.column_of(event) + 1));
    }
  }

  static void require_few_events(size_t count) {
    if (count <= limit::events) return;
    throw LimitError(fmt::format("there are more than {} events", limit::events));
  }

  void read_positions(std::string_view value) {
    part_.positions.clear();
    for (std::string& column : split(value.substr(0, 100), " \t")) {
      // As callgrind_annotate takes it.
      if (column == "addr") column = "instr";
      if (column != "instr" && column != "bb" && column != "line") {
        throw SyntaxError(fmt::format("unknown position {}{}", in_quotes(column),
                                      suggestion(column, {"instr", "bb", "line"})));
      }
      if (part_.has_column(column) || part_.has_column("line") ||
          (column == "instr" && part_.has_column("bb"))) {
        throw SyntaxError("positions: must be some of instr, bb and line, in this order");
      }
      part_.positions.push_back(column);
    }
    if (part_.positions.empty()) part_.positions = {"line"};
  }

  /// Callgrind writes arguments as they are, line breaks included, and then `part:`.
  void skip_rest_of_command() {
    if (!commands_may_go_on_ || lines_.peek(5) == "part:") return;
    constexpr size_t longest_command = size_t{4} << 20U;
    const std::string_view ahead = lines_.peek(longest_command);
    const size_t end = ahead.substr(0, ahead.find("\nevents:")).rfind("\npart: ");
    commands_may_go_on_ = end != std::string_view::npos;
    if (commands_may_go_on_) lines_.skip(end + 1);
  }

  [[nodiscard]] std::vector<uint64_t> read_costs(std::string_view value) const {
    std::vector<uint64_t> costs;
    if (value.empty()) return costs;
    for (Fields fields(value); !fields.empty() && costs.size() <= limit::events;) {
      costs.push_back(fields.cost(profile_.signed_costs));
    }
    return costs;
  }

  void end_part() {
    if (body_) body_->finish();
    body_.reset();
    require_end_of_part();
    if (part_.events.empty()) throw SyntaxError("the profile has no events: line");
    part_.totals.resize(part_.events.size());
    if (state_.totals) compare_totals(*state_.totals);
    add_to_totals();
    Part next{.events = part_.events, .positions = part_.positions};
    profile_.parts.push_back(std::exchange(part_, std::move(next)));
    pids_.push_back(pid_);
    state_ = {};
    names_.start_part();
  }

  void require_end_of_part() const {
    if (state_.totals) return;
    if (profile_.from_callgrind() && (state_.has_summary || part_.blocks.empty())) {
      throw SyntaxError("the profile is cut short: a part has no totals: line");
    }
    const Strings& described = profile_.descriptions;
    const bool from_cachegrind = profile_.creator.empty() && !state_.has_number &&
                                 !described.empty() && described[0].starts_with("I1 cache");
    if (from_cachegrind && !state_.has_summary) {
      throw SyntaxError("the profile is cut short: Cachegrind ends it with a summary: line");
    }
  }

  /// Callgrind puts several dumps into one file only with `--combine-dumps=yes`, and then all.
  void require_last_dump() const {
    const Part& last = profile_.parts.back();
    if (!profile_.from_callgrind() || last.trigger.empty() || last.is_final()) return;
    if (profile_.parts[first_part_of_file_].number == last.number) return;
    throw SyntaxError("the profile is cut short: the dump at the program's end is missing");
  }

  /// So that no later sum of self costs can overflow.
  void add_to_totals() {
    for (size_t i = 0; i < part_.events.size(); ++i) {
      Amount& sum = totals_.costs[totals_.column_of(part_.events[i])];
      sum += profile_.amount(part_.totals[i]);
      if (sum != profile_.amount(static_cast<uint64_t>(sum))) {
        throw SyntaxError(fmt::format("the costs of {} overflow 64 bits", part_.events[i]));
      }
      part_bytes_ += part_.events[i].size() + sizeof(std::string);
    }
    if (profile_.parts.size() >= limit::parts || part_bytes_ > limit::part_header_bytes) {
      throw LimitError(fmt::format("there are more than {} parts, or {} MiB of their events",
                                   with_commas(limit::parts), limit::part_header_bytes >> 20U));
    }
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
        {state_.totals_line, fmt::format("totals: gives {} for {}, but the self costs add up to {}",
                                         profile_.amount(*wrong),
                                         part_.events[static_cast<size_t>(wrong - claimed.begin())],
                                         profile_.amount(*sum))});
  }

  struct PartState {
    bool has_number = false;
    bool has_summary = false;
    std::optional<std::vector<uint64_t>> totals;
    uint64_t totals_line = 0;
  };

  LineReader& lines_;
  Detail detail_;
  Reading reading_;
  Profile& profile_ = reading_.profile;
  NameTable names_;
  Totals totals_;
  size_t part_bytes_ = 0;
  /// Files can be joined, and each then has its `creator:` line.
  size_t first_part_of_file_ = 0;
  bool commands_may_go_on_ = true;
  /// The last `pid:`, and that of each part.
  uint64_t pid_ = 0;
  std::vector<uint64_t> pids_;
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

Reading read_profile(LineReader& lines, Detail detail) { return FileReader(lines, detail).read(); }

Reading read_profile(std::string_view text, Detail detail) {
  LineReader lines([&text](char* buffer, size_t size) {
    const size_t count = text.copy(buffer, size);
    text.remove_prefix(count);
    return count;
  });
  return read_profile(lines, detail);
}

}  // namespace samegrind
