#include <fmt/format.h>
#include <poll.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <set>

#include "base/files.h"
#include "base/phrases.h"
#include "cli/commands/common.h"
#include "report/locations.h"

namespace samegrind {
namespace {

/// Hexadecimal, with or without `0x`.
std::optional<uint64_t> parse_address(std::string_view word) {
  if (word.starts_with("0x") || word.starts_with("0X")) word.remove_prefix(2);
  return parse_number(word, 16);
}

/// Whether reading standard input would not wait.
bool input_is_ready() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, 0) > 0;
}

/// Reads addresses from standard input in batches. A batch is all that has arrived, so a file is
/// worked on in parallel and a co-process still gets each answer before it asks again.
class AddressInput {
 public:
  /// Empty at the end of the input. A word that is no address is reported on standard error and
  /// stands as 0, so that the answers stay in step with the questions.
  std::vector<uint64_t> next_batch() {
    constexpr size_t largest_batch = 262144;
    std::vector<uint64_t> batch;
    while (!ended_ && batch.size() < largest_batch && (batch.empty() || input_is_ready())) {
      read_more();
      const size_t whole = ended_ ? pending_.size() : pending_.rfind('\n') + 1;
      for (std::string_view lines(pending_.data(), whole); !lines.empty();)
        parse(take_line(lines), batch);
      pending_.erase(0, whole);
    }
    return batch;
  }

  [[nodiscard]] bool had_errors() const { return had_errors_; }

 private:
  void read_more() {
    constexpr size_t longest_line = size_t{64} << 20U;
    std::array<char, 65536> buffer;
    const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count < 0 && errno != EINTR)
      throw input_error("standard input: cannot read: " + system_message());
    if (count > 0) pending_.append(buffer.data(), static_cast<size_t>(count));
    ended_ = count == 0;
    if (pending_.size() > longest_line)
      throw input_error(
          fmt::format("standard input:{}: the line is longer than 64 MiB", line_number_ + 1));
  }

  void parse(std::string_view line, std::vector<uint64_t>& batch) {
    if (++line_number_ == 1) line = without_byte_order_mark(line);
    if (const std::optional<uint64_t> address = trim(line).empty() ? 0 : parse_address(line))
      return batch.push_back(*address);
    for (const std::string& word : split(line, " \t\r")) {
      const std::optional<uint64_t> address = parse_address(word);
      batch.push_back(address.value_or(0));
      if (address) continue;
      had_errors_ = true;
      print_diagnostic(fmt::format("standard input:{}: {} is not a hexadecimal address",
                                   line_number_, in_quotes(word)));
    }
  }

  /// A line that has no end yet.
  std::string pending_;
  uint64_t line_number_ = 0;
  bool ended_ = false;
  bool had_errors_ = false;
};

CacheOptions cache_options(const Options& options) {
  CacheOptions caches{.one_pass = options.one_pass};
  const Strings names = {"span", "stack", "disk"};
  for (const std::string& name : options.caches_off) {
    if (!is_among(name, names))
      throw input_error("--no-cache: unknown cache " + in_quotes(name) + suggestion(name, names));
    if (name == "span") caches.last_span = false;
    if (name == "stack") caches.stacks = 0;
  }
  return caches;
}

DebugSearch debug_search(const Options& options) {
  DebugSearch search;
  if (!is_among("disk", options.caches_off)) search.cache = cache_of(options);
  for (const std::string& folder : options.debug_dirs) {
    if (!is_folder(folder))
      throw input_error(fmt::format("--debug-dir: {} is not a folder", folder));
  }
  search.roots.insert(search.roots.begin(), options.debug_dirs.begin(), options.debug_dirs.end());
  return search;
}

using Chunk = std::span<const uint64_t>;

/// Whether the addresses jump about, as those of a profile do not.
bool is_scattered(Chunk addresses) {
  constexpr uint64_t near = 4096;
  size_t jumps = 0;
  for (size_t i = 1; i < addresses.size(); ++i)
    jumps += addresses[i] - addresses[i - 1] + near > 2 * near ? 1U : 0U;
  return jumps > addresses.size() * 3 / 4;
}

/// Takes the next chunk off the addresses. Scattered ones need a longer one to have neighbours.
Chunk take_chunk(Chunk& addresses) {
  Chunk chunk = addresses.first(std::min<size_t>(512, addresses.size()));
  if (is_scattered(chunk)) chunk = addresses.first(std::min<size_t>(32768, addresses.size()));
  addresses = addresses.subspan(chunk.size());
  return chunk;
}

class Answerer {
 public:
  /// `first` are the addresses that are known already.
  Answerer(const Options& options, std::span<const uint64_t> first)
      : options_(options),
        binary_(options.binary, debug_search(options), ranges_of(first)),
        sessions_(binary_, cache_options(options)),
        style_{options.format == "json", options.demangle,
               binary_.info().binary().is_64_bit() ? 16U : 8U} {
    if (binary_.info().image() == nullptr) {
      print_diagnostic(options.binary +
                       ": no debug information, so there are only the names of its ELF symbols");
    }
    print_new_problems();
  }

  /// Loads in parallel, then answers in parallel and prints in order. Chunks keep the memory small.
  void answer(std::span<const uint64_t> addresses) {
    binary_.info().require_unchanged();
    sessions_.load(ranges_of(addresses));

    const auto cut = [&](tbb::flow_control& control) {
      if (addresses.empty()) control.stop();
      return take_chunk(addresses);
    };
    tbb::parallel_pipeline(
        static_cast<size_t>(tbb::this_task_arena::max_concurrency()) * 4,
        tbb::make_filter<void, Chunk>(tbb::filter_mode::serial_in_order, cut) &
            tbb::make_filter<Chunk, std::string>(tbb::filter_mode::parallel,
                                                 [&](Chunk chunk) { return text_for(chunk); }) &
            tbb::make_filter<std::string, void>(tbb::filter_mode::serial_in_order,
                                                [&](const std::string& text) {
                                                  binary_.info().require_unchanged();
                                                  write_standard_output(text);
                                                }));
    print_new_problems();
  }

  void print_statistics() const { std::fputs(text_of(sessions_.statistics()).c_str(), stderr); }

 private:
  /// A return address is that of the instruction after the call, which may be on another line.
  [[nodiscard]] uint64_t looked_up(uint64_t address) const {
    return options_.return_addresses && address > 0 ? address - 1 : address;
  }

  /// What to load. Instructions that follow each other make one range.
  [[nodiscard]] std::vector<AddressRange> ranges_of(std::span<const uint64_t> addresses) const {
    constexpr uint64_t longest_instruction = 15;
    std::vector<AddressRange> ranges;
    if (options_.one_pass) return ranges;
    for (const uint64_t address : addresses) {
      const uint64_t at = looked_up(address);
      if (ranges.empty() || at - ranges.back().end >= longest_instruction) ranges.push_back({at});
      ranges.back().end = at + 1;
    }
    return ranges;
  }

  void write_answer(uint64_t address, Session& session, LocationWriter& writer) const {
    const uint64_t at = looked_up(address);
    Answer answer{address, session.lookup(at)};
    if (style_.json) {
      answer.candidates = session.candidates(at);
      answer.aliases = session.aliases(at);
    }
    writer.write(answer);
  }

  std::string text_for(Chunk addresses) {
    Session& session = sessions_.local();
    std::string text;
    LocationWriter writer(style_, text);
    if (!is_scattered(addresses)) {
      for (const uint64_t address : addresses) write_answer(address, session, writer);
      return text;
    }
    // Asked in order of address, the index is in the CPU's cache; the answers are put back after.
    std::vector<std::pair<uint64_t, size_t>> order;
    order.reserve(addresses.size());
    for (const uint64_t address : addresses) order.emplace_back(address, order.size());
    std::ranges::sort(order, [](auto& a, auto& b) { return a.first < b.first; });
    std::vector<std::pair<size_t, size_t>> extents(addresses.size());
    for (const auto& [address, index] : order) {
      const size_t start = text.size();
      write_answer(address, session, writer);
      extents[index] = {start, text.size() - start};
    }
    std::string in_input_order;
    in_input_order.reserve(text.size());
    for (const auto& [start, size] : extents) in_input_order.append(text, start, size);
    return in_input_order;
  }

  void print_new_problems() {
    for (const std::string& problem : binary_.info().problems()) {
      if (printed_.insert(problem).second)
        print_diagnostic(fmt::format("{}: {}", options_.binary, problem));
    }
  }

  const Options& options_;
  Binary binary_;
  SessionPool sessions_;
  LocationStyle style_;
  std::set<std::string> printed_;
};

}  // namespace

ExitStatus symbolize_command(const Options& options) {
  if (options.binary.empty()) throw input_error("--exe is required\nSee --help.");
  std::vector<uint64_t> given;
  for (const std::string& word : options.arguments) {
    const std::optional<uint64_t> address = parse_address(word);
    if (!address) throw input_error(in_quotes(word) + " is not a hexadecimal address");
    given.push_back(*address);
  }
  AddressInput input;
  with_threads(jobs_of(options), [&] {
    // A co-process may say nothing for long, and must not wait that long to learn of a bad binary.
    std::vector<uint64_t> batch = given.empty() && input_is_ready() ? input.next_batch() : given;
    // Never freed: the process ends next, and taking the index apart would cost a twentieth of its
    // time.
    static Answerer& answerer = *new Answerer(options, batch);
    do {
      answerer.answer(batch);
    } while (given.empty() && !(batch = input.next_batch()).empty());
    if (options.stats) answerer.print_statistics();
  });
  return input.had_errors() ? ExitStatus::bad_input : ExitStatus::passed;
}

}  // namespace samegrind
