// The reader, on the system's libc: its debug file comes with Valgrind.
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "base/escape.h"
#include "support/sandbox.h"
#include "symbols/address_table.h"
#include "symbols/dwarf_handle.h"

namespace samegrind {
namespace {

class Libc : public Sandbox {
 protected:
  void SetUp() override {
    path_ = must("realpath $(gcc -print-file-name=libc.so.6) | tr -d '\\n'");
    const Binary binary(path_);
    ASSERT_NE(binary.info().image(), nullptr) << "libc6-dbg is not installed";
    const AddressRange text = binary.info().binary().section(".text")->addresses;
    // Stretches of neighbours, as in a profile, and some that repeat.
    for (int stretch = 0; stretch < 300; ++stretch) {
      const uint64_t start = text.start + random_() % text.size();
      for (uint64_t i = 0; i < 40; ++i) addresses_.push_back(start + i % 30 * 3);
    }
  }

  static std::string text_of(const Location& location) {
    std::string text = location.from_declaration ? "declared" : "";
    for (const Frame& frame : location.frames) {
      text += join(
          {"", std::string(frame.function), std::string(frame.file), std::to_string(frame.line),
           std::to_string(frame.column), std::to_string(frame.discriminator)},
          " ");
    }
    return text;
  }

  /// From a reader of its own, asked in this order.
  [[nodiscard]] Strings answers(const std::vector<size_t>& order, CacheOptions caches,
                                int threads) const {
    Strings result(order.size());
    std::vector<AddressRange> samples;
    for (const uint64_t address : addresses_) samples.push_back({address, address + 1});
    tbb::task_arena(threads).execute([&] {
      const Binary binary(path_, {}, samples);
      SessionPool sessions(binary, caches);
      tbb::parallel_for(size_t{0}, order.size(), [&](size_t i) {
        result[order[i]] = text_of(sessions.local().lookup(addresses_[order[i]]));
      });
    });
    return result;
  }

  std::string path_;
  std::vector<uint64_t> addresses_;
  std::mt19937_64 random_{1};
};

TEST_F(Libc, AnswersAreTheSameInAnyOrderWithAnyCachesOnAnyThreads) {
  std::vector<size_t> order(addresses_.size());
  std::iota(order.begin(), order.end(), size_t{0});
  const Strings expected = answers(order, {false, 0}, 1);
  EXPECT_GT(std::set(expected.begin(), expected.end()).size(), 1000);
  const tbb::global_control more_than_the_cores(tbb::global_control::max_allowed_parallelism, 8);
  for (int round = 0; round < 24; ++round) {
    const auto coin = [&] { return random_() % 4 != 0; };
    const CacheOptions caches{coin(), std::array<size_t, 4>{0, 1, 7, 4096}[random_() % 4],
                              round % 6 == 5};
    if (round % 3 == 0) std::shuffle(order.begin(), order.end(), random_);
    if (round % 3 == 1)
      std::sort(order.begin(), order.end(),
                [&](size_t a, size_t b) { return addresses_[a] > addresses_[b]; });
    if (round % 3 == 2) std::sort(order.begin(), order.end());
    EXPECT_TRUE(answers(order, caches, 1 + static_cast<int>(random_() % 8)) == expected)
        << "round " << round;
  }
}

TEST_F(Libc, TheSharedTableResolvesNoAddressTwice) {
  const Binary binary(path_);
  SessionPool sessions(binary);
  AddressTable table(binary, sessions);
  std::vector<std::vector<const AddressFacts*>> runs(8);
  tbb::parallel_for(size_t{0}, runs.size(),
                    [&](size_t i) { runs[i] = table.facts_of(addresses_); });
  const CacheCount lookups = sessions.statistics().caches.stack;
  EXPECT_EQ(lookups.hits + lookups.misses, std::set(addresses_.begin(), addresses_.end()).size());
  EXPECT_TRUE(runs.front() == runs.back());
}

TEST_F(Libc, SweepsAndOnePassLookUpsLeaveNothingInTheIndex) {
  const Binary binary(path_);
  SessionPool sessions(binary, {.one_pass = true});
  Session sweeper(binary);
  size_t stacks = 0;
  for (const SymbolTable::Function& function : binary.symbols().functions()) {
    sweeper.sweep(function.range, [&](std::span<const Declaration>) { ++stacks; });
    sessions.local().lookup(function.range.start);
  }
  EXPECT_GT(stacks, 1000);
  EXPECT_EQ(sessions.statistics().spans + sessions.statistics().inlined_calls, 0);
}

TEST_F(Libc, TheLineDecoderAgreesWithLibdw) {
  const Binary binary(path_);
  DwarfHandle dwarf(binary.info(), false);
  size_t compared = 0;
  for (const CompileUnit& unit : binary.units().units) {
    Dwarf_Die die = dwarf.contents_of(unit);
    Dwarf_Lines* rows = nullptr;
    size_t count = 0;
    if (dwarf_getsrclines(&die, &rows, &count) != 0) continue;
    // libdw mixes the rows of sequences that meet at one address, so all of those are accepted.
    std::multimap<uint64_t, std::tuple<std::string_view, uint32_t, uint32_t, uint32_t>> theirs;
    std::set<uint64_t> ends;
    for (size_t i = 0; i < count; ++i) {
      Dwarf_Line* row = dwarf_onesrcline(rows, i);
      Dwarf_Addr address = 0;
      int line = 0;
      int column = 0;
      unsigned discriminator = 0;
      bool is_end = false;
      dwarf_lineaddr(row, &address);
      dwarf_lineno(row, &line);
      dwarf_linecol(row, &column);
      dwarf_linediscriminator(row, &discriminator);
      dwarf_lineendsequence(row, &is_end);
      if (is_end) ends.insert(address);
      if (is_end) continue;
      if (!ends.contains(address)) theirs.erase(address);
      theirs.emplace(address, std::tuple(file_name(dwarf_linesrc(row, nullptr, nullptr)), line,
                                         column, discriminator));
    }
    const LineTable table = dwarf.lines_of(unit);
    for (const auto& [address, row] : theirs) {
      ASSERT_TRUE(ends.contains(address) || table.spans().find(address) != nullptr) << address;
    }
    for (const Span& span : table.spans()) {
      const LineRow& row = table.row(span);
      const auto ours = std::tuple(file_name(table.files().at(row.file)), row.line, row.column,
                                   row.discriminator);
      const auto [first, last] = theirs.equal_range(span.start);
      ASSERT_TRUE(std::any_of(first, last, [&](const auto& entry) { return entry.second == ours; }))
          << span.start;
      ++compared;
    }
  }
  EXPECT_GT(compared, 100000);
}

/// The offset, tag and depth of the entries below `parent`.
void list_with_libdw(Dwarf_Die parent, int depth, bool enter_functions,
                     std::vector<std::array<uint64_t, 3>>& entries) {
  Dwarf_Die die;
  for (int status = dwarf_child(&parent, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
    entries.push_back({dwarf_dieoffset(&die), static_cast<uint64_t>(dwarf_tag(&die)),
                       static_cast<uint64_t>(depth)});
    if (enter_functions || dwarf_tag(&die) != DW_TAG_subprogram)
      list_with_libdw(die, depth + 1, enter_functions, entries);
  }
}

TEST_F(Libc, TheEntryWalkerAgreesWithLibdw) {
  must("clang++ -O2 -g -shared -fPIC " +
       shell_words({SAMEGRIND_SOURCE_DIR "/tests/programs/symbols/first.cpp"}) + " -o clang.so");
  for (const auto& [file, enter_functions] : {std::pair(path_, true),
                                              {path_, false},
                                              {path("clang.so"), true},
                                              {path("clang.so"), false}}) {
    const Binary binary(file);
    DwarfHandle dwarf(binary.info(), false);
    std::vector<std::array<uint64_t, 3>> ours;
    std::vector<std::array<uint64_t, 3>> theirs;
    for (const CompileUnit& unit : binary.units().units) {
      list_with_libdw(dwarf.contents_of(unit), 0, enter_functions, theirs);
      dwarf.walk(
          dwarf.contents_of(unit), uint64_t{0},
          [&, enter = enter_functions](const Entry& entry, uint64_t depth) {
            Dwarf_Die die = entry.die;
            ours.push_back({dwarf_dieoffset(&die), static_cast<uint64_t>(entry.shape.tag), depth});
            return enter || entry.shape.tag != DW_TAG_subprogram ? std::optional(depth + 1)
                                                                 : std::nullopt;
          });
    }
    EXPECT_GT(ours.size(), 1000) << file;
    EXPECT_TRUE(ours == theirs) << file;
  }
}

TEST_F(Libc, AMappedFileThatShrinksReadsAsZeros) {
  must("cp " + path_ + " copy");
  const ElfFile file(path("copy"));
  must(": >copy");
  EXPECT_EQ(file.bytes().find_first_not_of('\0'), std::string_view::npos);
  EXPECT_THAT(error_of([&] { file.require_unchanged(); }), HasSubstr("was changed"));
}

TEST(SpanMap, GivesEachAddressToTheWinnerAmongThoseThatCoverIt) {
  std::mt19937 random(1);
  for (int round = 0; round < 600; ++round) {
    std::vector<Span> spans;
    for (uint32_t i = random() % 8; i > 0; --i) {
      const uint64_t start = random() % 30;
      spans.push_back({{start, start + random() % 12}, i});
    }
    const auto winner = static_cast<SpanMap::Winner>(round % 3);
    const auto rank = [&](const Span& span) {
      return std::pair(winner == SpanMap::Winner::tightest ? span.size() : 0,
                       winner == SpanMap::Winner::highest_index ? 99 - span.index : span.index);
    };
    const SpanMap map(spans, winner);
    for (uint64_t address = 0; address < 45; ++address) {
      const Span* best = nullptr;
      for (const Span& span : spans) {
        if (span.contains(address) && (best == nullptr || rank(span) < rank(*best))) best = &span;
      }
      const Span* found = map.find(address);
      ASSERT_EQ(found != nullptr ? found->index : 0, best != nullptr ? best->index : 0)
          << round << " " << address;
    }
  }
}

}  // namespace
}  // namespace samegrind
