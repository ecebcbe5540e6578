// Seeded properties. The profiles come from a writer of the test's own, which compresses names and
// positions at random and keeps its own account of what it wrote.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <random>

#include "judge/checks/checks.h"
#include "profile/canonical.h"
#include "profile/reader.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

/// Costs and counts, summed by all that tells one record from another.
using Account = std::map<std::string, std::array<uint64_t, 4>>;

struct Fact {
  /// Object, file and name; the record's file and inlined function; the target's three.
  std::array<std::string, 8> names;
  Record::Kind kind = Record::Kind::self;
  Position at;
  Position to;
  /// Two costs, and two counts.
  std::array<uint64_t, 4> numbers{};

  void enter(Account& account) const {
    auto& sums =
        account[fmt::format("{}|{}|{} {} {} {}", join({names.begin(), names.end()}, "|"),
                            static_cast<int>(kind), at.address, at.line, to.address, to.line)];
    for (size_t i = 0; i < sums.size(); ++i) sums.at(i) += numbers.at(i);
  }
};

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}
  uint64_t below(uint64_t limit) { return engine_() % limit; }
  std::string one_of(const Strings& names) { return names[below(names.size())]; }

 private:
  std::mt19937_64 engine_;
};

std::vector<Fact> random_facts(Dice dice) {
  const Strings objects = {"/a", "lib b.so", "???"};
  const Strings files = {"a.c", "./x/../b.h", "(1) odd", "\xff.c"};
  const Strings functions = {"main", "f'2", "(below main)", "operator=(int)", "(7)x", "a: b"};
  std::vector<Fact> facts(1 + dice.below(60));
  for (Fact& fact : facts) {
    fact.names = {dice.one_of(objects), files[dice.below(2)], dice.one_of(functions),
                  dice.one_of(files), dice.one_of({"", "", "mix", "(3) odd"})};
    fact.kind = static_cast<Record::Kind>(dice.below(4));
    fact.at = {dice.below(4) << dice.below(2) * 60, 0, dice.below(3)};
    const bool call = fact.kind == Record::Kind::call;
    if (call || fact.kind == Record::Kind::self)
      fact.numbers = {dice.below(uint64_t{1} << 57U), dice.below(2)};
    if (fact.kind == Record::Kind::self) continue;
    fact.names[5] = call ? dice.one_of(objects) : fact.names[0];
    fact.names[6] = dice.one_of(files);
    fact.names[7] = dice.one_of(functions);
    fact.to = {dice.below(3), 0, dice.below(3)};
    fact.numbers[2] = dice.below(5);
    if (fact.kind == Record::Kind::conditional_jump) fact.numbers[3] = 5 + dice.below(5);
  }
  return facts;
}

/// Shuffles the records, and so splits the functions at random.
class CarelessWriter {
 public:
  CarelessWriter(std::vector<Fact> facts, Dice dice) : dice_(dice) {
    for (size_t i = facts.size(); i > 1; --i) std::swap(facts[i - 1], facts[dice_.below(i)]);
    for (const Fact& fact : facts) add(fact);
    text += fmt::format("totals: {} {}\n", totals_[0], totals_[1]);
  }

  std::string text = "creator: callgrind-3\npositions: instr line\nevents: A B\nsummary: 1\n";

 private:
  void add(const Fact& fact) {
    const auto& [object, file, function, here, inlined, to_object, to_file, to_function] =
        fact.names;
    if (std::exchange(block_, object + file + function) != block_ || dice_.below(2) == 0) {
      name("ob", object);
      name("fl", file);
      name("fn", function);
    }
    name(dice_.one_of({"fi", "fe"}), here);
    name("cfni", inlined.empty() ? "???" : inlined);
    const bool call = fact.kind == Record::Kind::call;
    if (fact.kind != Record::Kind::self) {
      if (to_object != object) name("cob", to_object);
      if (to_file != here) name(call ? "cfi" : "jfi", to_file);
      name(call ? "cfn" : "jfn", to_function);
      if (fact.kind == Record::Kind::conditional_jump) {
        text += fmt::format("jcnd={}/{} ", fact.numbers[2], fact.numbers[3]);
      } else {
        text += fmt::format("{}={} ", call ? "calls" : "jump", fact.numbers[2]);
      }
      text += position(fact.to) + "\n";
    }
    text += position(fact.at);
    if (call || fact.kind == Record::Kind::self)
      text += fmt::format(" {:#x}\t{} ", fact.numbers[0], fact.numbers[1]);
    text += dice_.one_of({"\n", "\r\n", "\n\n# comment\n"});
    if (fact.kind != Record::Kind::self) return;
    base_ = fact.at;
    totals_ = {totals_[0] + fact.numbers[0], totals_[1] + fact.numbers[1]};
  }

  void name(const std::string& key, const std::string& value) {
    const auto [it, is_new] = ids_.try_emplace(value, dice_.below(1U << 30U) * 1000 + ids_.size());
    const std::string space = key.ends_with("ob")   ? "o"
                              : key.ends_with("fn") ? "n"
                              : key == "cfni"       ? "i"
                                                    : "f";
    const bool known = !defined_.insert(space + value).second;
    text += fmt::format("{}=({}) {}\n", key, it->second, known && dice_.below(4) != 0 ? "" : value);
  }

  std::string position(const Position& at) {
    const auto one = [&](uint64_t value, uint64_t base) -> std::string {
      if (dice_.below(3) == 0) return std::to_string(value);
      if (value == base) return "*";
      return value > base ? fmt::format("+{}", value - base) : fmt::format("-{}", base - value);
    };
    const std::string address = one(at.address, base_.address);
    return address + " " + one(at.line, base_.line);
  }

  Dice dice_;
  std::map<std::string, uint64_t> ids_;
  std::set<std::string> defined_;
  std::string block_;
  Position base_;
  std::array<uint64_t, 2> totals_{};
};

Profile read_back(const std::string& text) {
  Reading reading = read_profile(text);
  EXPECT_TRUE(reading.problems.empty()) << reading.problems[0].message << "\n" << text;
  return std::move(reading.profile);
}

Account account_of(const Profile& profile) {
  Account account;
  const Part& part = profile.parts.at(0);
  for (const Block& block : part.blocks) {
    for (const auto& [place, kind, its_target, costs] : part.records_of(block)) {
      const Target target = kind == Record::Kind::self ? Target{} : its_target;
      const Strings& n = profile.names;
      const FunctionId& from = block.function;
      const FunctionId& to = target.function;
      Fact{{n[from.object], n[from.file], n[from.name], n[place.file], n[place.inlined],
            n[to.object], n[to.file], n[to.name]},
           kind,
           place.position,
           target.position,
           {costs[0], costs[1], target.count, target.executed}}
          .enter(account);
    }
  }
  return account;
}

constexpr uint64_t seeds = 300;

TEST(ProfileProperty, WhatIsWrittenIsReadAndNormalizingLosesNothing) {
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    const std::vector<Fact> facts = random_facts(Dice(seed));
    Account expected;
    for (const Fact& fact : facts) fact.enter(expected);
    const Profile read = read_back(CarelessWriter(facts, Dice(seed)).text);
    ASSERT_EQ(account_of(read), expected) << seed;
    const std::string normal = canonical_text(read);
    const Profile again = read_back(normal);
    ASSERT_EQ(account_of(again), expected) << seed;
    ASSERT_THAT(check_contiguity(again), IsEmpty()) << seed;
    ASSERT_EQ(canonical_text(again), normal) << seed;
  }
}

TEST(ProfileProperty, AnOutlineAgreesWithTheRecords) {
  const Strings positions = {"*", "+3", "-2", "-99", "17", "0x20", "*1", "+"};
  const Strings costs = {
      "",  " 1", " 7 0", " 2  3", " 1 2 3", " 5 ", " 999999999999999999", " 9999999999999999999",
      " x"};
  const auto seen = [](const Reading& reading) {
    Strings facts;
    for (const FormatProblem& problem : reading.problems)
      facts.push_back(fmt::format("{} {}", problem.line, problem.message));
    for (const Part& part : reading.profile.parts) {
      const Position& last = part.blocks.back().last.position;
      facts.push_back(
          fmt::format("{} {} {} {}", part.totals[0], part.totals[1], last.address, last.line));
    }
    return facts;
  };
  for (uint64_t seed = 0; seed < 10 * seeds; ++seed) {
    Dice dice(seed);
    const std::string columns = dice.one_of({"line", "instr", "instr line"});
    std::string text = "positions: " + columns + "\nevents: A B\nfn=f\n";
    for (int line = 0; line < 6; ++line) {
      // Mostly sound, or few files would be read to their end.
      const auto pick = [&](const Strings& from) {
        return from[dice.below(dice.below(4) == 0 ? from.size() : 4)];
      };
      text += pick(positions);
      if (contains(columns, " ")) text += " " + pick(positions);
      text += pick(costs) + "\n";
    }
    ASSERT_EQ(seen(read_profile(text, Detail::outline)), seen(read_profile(text))) << text;
  }
}

TEST(ProfileProperty, ShufflingNeverChangesTheCanonicalFormAndAnyChangeDoes) {
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    std::vector<Fact> facts = random_facts(Dice(seed));
    const Profile a = read_back(CarelessWriter(facts, Dice(1)).text);
    const Profile b = read_back(CarelessWriter(facts, Dice(2)).text);
    ASSERT_EQ(canonical_text(a), canonical_text(b)) << seed;
    ASSERT_EQ(content_digest(a), content_digest(b)) << seed;
    facts[0].numbers.at(facts[0].kind == Record::Kind::self ? seed % 2 : 2) += 1;
    const Profile changed = read_back(CarelessWriter(facts, Dice(1)).text);
    ASSERT_NE(canonical_text(a), canonical_text(changed)) << seed;
    ASSERT_NE(content_digest(a), content_digest(changed)) << seed;
  }
}

}  // namespace
}  // namespace samegrind
