#include <fmt/format.h>

#include "judge/checks/checks.h"
#include "judge/difference/functions.h"
#include "profile/canonical.h"
#include "profile/reader.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

/// The body begins at line 5.
std::string callgrind(const std::string& body, const std::string& positions = "line") {
  return fmt::format("# callgrind format\ncreator: callgrind-3.19.0\npositions: {}\nevents: Ir\n{}",
                     positions, body);
}

Profile sound(const std::string& text) {
  Reading reading = read_profile(text);
  for (const FormatProblem& problem : reading.problems)
    ADD_FAILURE() << problem.line << ": " << problem.message;
  return std::move(reading.profile);
}

std::string problem_of(const std::string& text) {
  const Reading reading = read_profile(text);
  if (reading.problems.empty()) return "(none)";
  return fmt::format("{}: {}", reading.problems[0].line, reading.problems[0].message);
}

/// Of the first part, without their costs.
std::vector<Record> records_in(const Profile& profile) {
  std::vector<Record> records;
  for (const Block& block : profile.parts.at(0).blocks) {
    for (const Record& record : profile.parts[0].records_of(block))
      records.push_back({record.place, record.kind, record.target});
  }
  return records;
}

/// "file:address:line" of each record.
Strings places_of(const Profile& profile) {
  Strings places;
  for (const Record& record : records_in(profile)) {
    places.push_back(fmt::format("{}:{:x}:{}", profile.names[record.place.file],
                                 record.place.position.address, record.place.position.line));
  }
  return places;
}

size_t splits_in(const std::string& text) { return check_contiguity(sound(text)).size(); }

TEST(Reader, OnlySelfCostsMoveTheBaseOfRelativePositions) {
  const Profile profile =
      sound(callgrind("fl=a.c\nfn=f\n0x10 5 1\n+2 * 1\ncfn=g\ncalls=1 +100 +100\n+4 +1 50\n+4 -2 "
                      "1\njump=1 +9 +9\n+1 +1\n* * 1\n",
                      "instr line"));
  EXPECT_THAT(places_of(profile),
              ElementsAre("a.c:10:5", "a.c:12:5", "a.c:16:6", "a.c:16:3", "a.c:17:4", "a.c:16:3"));
  EXPECT_THAT(totals_of(profile).costs, ElementsAre(4));
}

TEST(Reader, ACallTargetsTheCurrentFileAndObjectUnlessTold) {
  const Profile profile =
      sound(callgrind("ob=x\nfl=a.c\nfn=f\n1 1\ncob=y\ncfi=b.c\ncfn=g\ncalls=1 1\n1 "
                      "5\nfi=a.h\ncfn=h\ncalls=0 1\n2 5\n"));
  Strings targets;
  for (const Destination& target : profile.parts[0].records.destinations) {
    targets.push_back(profile.names[target.function.object] + " " +
                      profile.names[target.function.file]);
  }
  EXPECT_THAT(targets, ElementsAre("y b.c", "x a.h"));
  EXPECT_THAT(totals_of(profile).costs,
              ElementsAre(1));  // Also after calls=0, the cost is inclusive.
}

TEST(Reader, ReadsBothSpellingsOfAConditionalJump) {
  for (const char* jump : {"jcnd=2/7 9\n1\n", "jcnd=7 2 9\n1\n"}) {
    const Target target =
        records_in(sound(callgrind(std::string("fn=f\n1 1\n") + jump))).at(1).target;
    EXPECT_EQ(target.count, 2) << jump;
    EXPECT_EQ(target.executed, 7) << jump;
  }
}

TEST(Reader, InlineMarkersAreFlatAndEndWithTheirBlock) {
  const Profile profile =
      sound(callgrind("fn=f\n1 1\ncfni=(7) mix\n2 1\ncfni=???\n3 1\ncfni=(7)\n4 1\nfn=g\n5 1\n"));
  Strings inlined;
  for (const Record& record : records_in(profile))
    inlined.push_back(profile.names[record.place.inlined]);
  EXPECT_THAT(inlined, ElementsAre("", "mix", "", "mix", ""));
}

TEST(Reader, EachPartLineBeginsAPartAndNamesLast) {
  const Profile profile = sound(
      "creator: callgrind-3\npart: 1\nthread: 1\nevents: Ir\nsummary: 9\nfn=(1) f\n1 3\ntotals: 3\n"
      "part: 1\nthread: 2\nsummary: 1\nfn=(1)\n1 4\ntotals: 4\n");
  EXPECT_EQ(profile.parts.size(), 2);
  EXPECT_TRUE(profile.has_threads());
  EXPECT_THAT(totals_of(profile).costs, ElementsAre(7));
  EXPECT_THAT(check_contiguity(profile), IsEmpty());
}

TEST(Reader, ExpandsNestedNames) {
  const Profile profile = sound(callgrind("fn=(2) main\nfn=(4) f\nfn=(6) (4)'2'(2)\n1 1\n"));
  ASSERT_EQ(profile.parts[0].blocks.size(), 1);
  EXPECT_EQ(profile.names[profile.parts[0].blocks[0].function.name], "f'2'main");
}

TEST(Reader, TakesLineBreaksInTheCommand) {
  const std::string text =
      "creator: callgrind-3\ncmd:  sh -c a\n12 b\nfn=c\npart: 1\nevents: Ir\nfn=f\n1 x\n";
  EXPECT_EQ(problem_of(text), "8: expected a cost, found \"x\"");
}

TEST(Reader, NamesTheLineAndTheCause) {
  EXPECT_EQ(problem_of(callgrind("fn=f\n1 2\ntotals: 3\n")),
            "7: totals: gives 3 for Ir, but the self costs add up to 2");
  EXPECT_EQ(problem_of(callgrind("fn=(1) f\n1 1\nfn=(9)\n")),
            "7: name id (9) is used before it is defined");
  EXPECT_EQ(problem_of(callgrind("fn=(1) f\nfn=(1) g\n")),
            "6: name id (1) stands for \"f\", and now also for \"g\"");
  EXPECT_EQ(problem_of("creator: xdebug\ncreator: other\nevents: T\nfn=f\n1 -1\n"),
            "5: expected a cost, found \"-1\"");
  EXPECT_EQ(problem_of(callgrind("fn=f\n1 1\ncreator: yappi\n")),
            "7: profiles of Callgrind and of another producer are joined here");
  EXPECT_EQ(problem_of(callgrind("1 1\n")), "5: a cost line comes before any fn= line");
  EXPECT_EQ(problem_of(callgrind("fn=f\n1 1 1\n")), "6: more costs than events: declares");
  EXPECT_EQ(problem_of(callgrind("fn=f\n1 +1\n")), "6: expected a cost, found \"+1\"");
  EXPECT_EQ(problem_of(callgrind("fn=f\ncfn=g\ncalls=1 1\nfn=g\n")),
            "8: calls= must be followed by a cost line");
  EXPECT_EQ(problem_of(callgrind("fn=f\n1 18446744073709551616\n")),
            "6: \"18446744073709551616\" does not fit in 64 bits");
  EXPECT_EQ(problem_of(callgrind("fn=f\n1 18446744073709551615\n1 1\n")),
            "7: the costs of Ir overflow 64 bits");
}

TEST(Reader, NoProperPrefixOfACallgrindProfileIsSound) {
  const std::string text =
      callgrind("summary: 12\nfn=f\n1 7\ncfn=g\ncalls=1 1\n1 5\nfn=g\n1 5\ntotals: 12");
  EXPECT_EQ(problem_of(text), "(none)");
  for (size_t size = 0; size < text.size(); ++size)
    EXPECT_NE(problem_of(text.substr(0, size)), "(none)") << size;
}

TEST(Reader, TellsProfilesFromOtherFiles) {
  EXPECT_TRUE(looks_like_profile("desc: I1 cache\ncmd: x\nevents: Ir\n"));
  EXPECT_TRUE(looks_like_profile("\xEF\xBB\xBF# callgrind format\n"));
  EXPECT_FALSE(looks_like_profile("version: 1\nprograms:\n  a: {}\n"));
  EXPECT_FALSE(looks_like_profile("A page on the format:\nevents: Ir\n"));
  EXPECT_FALSE(looks_like_profile(""));
}

TEST(Contiguity, GivesTheLineOfEveryBlock) {
  const Findings findings = check_contiguity(
      sound(callgrind("fl=a.c\nfn=main\n3 1\ncfni=mix\n9 1\nfn=g\n1 1\nfn=main\n4 1\n")));
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(
      findings[0].message,
      "main is written as 2 blocks (profile lines 6 and 12); the first ends inside inlined mix.");
  EXPECT_THAT(findings[0].profile_lines, ElementsAre(6, 12));
  EXPECT_EQ(findings[0].place.source, (SourceLine{"a.c", 3}));
}

TEST(Contiguity, NamesakesAreNotSplits) {
  EXPECT_EQ(splits_in(callgrind("fn=(2) f\n1 1\nfn=(4) g\n1 1\nfn=(2)\n1 1\n")), 1);
  EXPECT_EQ(splits_in(callgrind("fn=(2) f\n1 1\nfn=(4) f\n1 1\n")), 0);
  EXPECT_EQ(
      splits_in(callgrind("fl=a\nfn=f\n1 1\nfl=b\nfn=f\n1 1\nob=x\nfn=f\n1 1\nfn=f'2\n1 1\n")), 0);
  EXPECT_EQ(splits_in(callgrind("fn=(2) f\nfn=(4) g\n1 1\nfn=(2)\n1 1\n")), 0);
  EXPECT_EQ(splits_in("creator: xdebug 3\nevents: Time\nfn=f\n1 1\nfn=g\n1 1\nfn=f\n1 1\n"), 0);
}

TEST(Canonical, IgnoresOrderSplitsAndIdsButNothingElse) {
  const std::string f = "fn=f\n1 1\n2 2\ncfn=g\ncalls=2 5\n2 6\n";
  const std::string g = "fn=g\n5 6\n";
  const auto digest = [](const std::string& body) {
    return content_digest(sound(callgrind(body)));
  };
  const Digest expected = digest(f + g);
  EXPECT_EQ(digest(g + f), expected);
  EXPECT_EQ(digest("fn=(8) unused\nfn=(4) f\n2 1\ncfn=(2) g\ncalls=1 5\n2 4\nfn=(2)\n5 6\n"
                   "fn=(4)\n1 1\n+1 1\ncfn=(2)\ncalls=1 5\n* 2\n"),
            expected);
  for (const auto& [from, to] : {std::pair("2 2", "2 3"),
                                 {"2 2", "3 2"},
                                 {"calls=2", "calls=3"},
                                 {"2 6", "2 7"},
                                 {"2 2", "fi=h\n2 2"},
                                 {"2 2", "cfni=i\n2 2"},
                                 {"cfn=g", "cfn=h"}}) {
    EXPECT_NE(digest(replace_all(f, from, to) + g), expected) << to;
  }
}

TEST(Canonical, TimesAndVolatileHeadersDoNotCount) {
  const auto text = [](int n, const char* events) {
    return fmt::format("pid: {0}\ndesc: Benchmark pid: {0}\nevents: {1}\nfn=f\n1 5 {2}\n", n,
                       events, events[3] == 's' ? n : 1);
  };
  for (const char* events : {"Ir Dr", "Ir sysTime"}) {
    const std::string a = text(1, events);
    const std::string b = text(22, events);
    EXPECT_EQ(content_digest(sound(a)), content_digest(sound(b))) << events;
    EXPECT_EQ(layout_digest(a, sound(a)), layout_digest(b, sound(b))) << events;
    EXPECT_NE(layout_digest(a + "fn=g\n1 1\n", sound(a + "fn=g\n1 1\n")),
              layout_digest(a, sound(a)))
        << events;
  }
}

TEST(Differences, TheFunctionThatDecidesComesBeforeTheOneThatPays) {
  const auto profile = [](int rounds) {
    return std::vector{
        sound(callgrind(fmt::format("fn=main\n1 1\ncfn=decide\ncalls=1 1\n1 1\nfn=decide\n2 "
                                    "{0}\ncfn=pay\ncalls={0} 1\n2 1\nfn=pay\n3 {0}000\n",
                                    rounds)))};
  };
  const ObjectFilter all = [](std::string_view) { return true; };
  const std::vector<Profile> a = profile(1);
  const std::vector<Profile> b = profile(2);
  const Tally before = tally_of(a, {"Ir"}, all);
  const Tally after = tally_of(b, {"Ir"}, all);
  const std::vector<FunctionDifference> found =
      difference_of(before, after, {}, [](const FunctionKey&) { return true; }).functions;
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].function.name, "decide");
  EXPECT_EQ(found[1].function.name, "pay");
  EXPECT_EQ(found[1].self.after, 2000);
}

}  // namespace
}  // namespace samegrind
