#include <fmt/format.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "base/files.h"
#include "base/phrases.h"
#include "cli/commands/address_input.h"
#include "cli/commands/commands.h"
#include "report/locations.h"

namespace samegrind {
namespace {

CacheOptions cache_options(const SymbolizeOptions& options) {
  CacheOptions caches{.one_pass = options.one_pass};
  const Strings names = {"span", "stack", "disk"};
  for (const std::string& name : options.caches_off) {
    if (std::find(names.begin(), names.end(), name) == names.end()) {
      throw input_error(
          fmt::format("--no-cache: unknown cache {}{}", in_quotes(name), suggestion(name, names)));
    }
    if (name == "span") caches.last_span = false;

    if (name == "stack") caches.stacks = 0;
  }
  return caches;
}

DebugSearch debug_search(const SymbolizeOptions& options) {
  DebugSearch search;
  if (!is_among("disk", options.caches_off)) search.cache = cache_of(options.common);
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
  Answerer(const SymbolizeOptions& options, std::span<const uint64_t> first)
      : options_(options),
        binary_(options.binary, debug_search(options), ranges_of(first)),
        sessions_(binary_, cache_options(options)),
        style_{options.common.format == "json", options.demangle,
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
    std::sort(order.begin(), order.end(), [](auto& a, auto& b) { return a.first < b.first; });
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

  const SymbolizeOptions& options_;
  Binary binary_;
  SessionPool sessions_;
  LocationStyle style_;
  std::set<std::string> printed_;
};

}  // namespace

ExitStatus symbolize_command(const SymbolizeOptions& options) {
  std::vector<uint64_t> given;
  for (const std::string& word : options.addresses) {
    const std::optional<uint64_t> address = parse_address(word);
    if (!address) throw input_error(in_quotes(word) + " is not a hexadecimal address");
    given.push_back(*address);
  }
  AddressInput input;
  with_threads(jobs_of(options.common), [&] {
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
