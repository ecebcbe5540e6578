#include <fmt/format.h>

#include "base/escape.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

class Attribution : public Sandbox {
 protected:
  /// The header's line 4 is inlined right after line 4 of its caller, unless `padding` moves it.
  void build(const std::string& padding = "\n\n\n") const {
    write("bump.h", padding + "\n\nINLINE void bump(void) {\n  sink = 2;\n}\n");
    compile("prog",
            "#include \"bump.h\"\nOUTLINE void work(void) { sink = 5; }\nint main(void) {\n  sink "
            "= 1;\n  bump();\n  work();\n}\n");
  }

  /// Makes `profile`, of own code alone: the system's libraries have faults of their own.
  void profile(const std::string& fault = "sound") const {
    std::ignore = profiler_with(fault);
    must(
        fmt::format("./{}.sh -q --tool=callgrind --dump-instr=yes --toggle-collect=main "
                    "--callgrind-out-file=profile ./prog",
                    fault));
  }

  /// After an edit by sed.
  [[nodiscard]] Result check(const std::string& edit = "") const {
    return shell(
        fmt::format("sed {} profile >edited; samegrind check --attribution --format json edited",
                    shell_words({edit})));
  }
};

TEST_F(Attribution, FindsValgrindsSameLineFault) {
  build();
  profile();
  EXPECT_THAT(check().errors(), IsEmpty());
  build("");
  profile();
  const Result result = check();
  EXPECT_THAT(
      result.found("attribution", "message"),
      ElementsAre("main (prog) has instructions charged to the right line of the wrong file."));
  EXPECT_THAT(result.found("attribution", "file"), ElementsAre("bump.h"));
  EXPECT_THAT(result.found("attribution", "line"), ElementsAre("4"));
  EXPECT_EQ(shell("samegrind check profile").status, 0);
}

TEST_F(Attribution, RunReportsAFaultOnceAndAsAWarning) {
  build("");
  suite("profiler: {args: [--toggle-collect=main]}");
  const Result result = run();
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.found("attribution", "level"), ElementsAre("warning"));
  EXPECT_THAT(result.found("attribution", "fault"), ElementsAre("profiler"));
  EXPECT_THAT(run("--check attribution=off").found("attribution", "level"), IsEmpty());
}

TEST_F(Attribution, FindsAWrongFunctionFileOrLine) {
  build();
  profile();
  EXPECT_THAT(check("s/fn=work/fn=wrong/").found("attribution", "details"),
              ElementsAre(HasSubstr("the symbol there is work")));
  EXPECT_THAT(check("s/bump.h/other.h/").found("attribution", "details"),
              ElementsAre(HasSubstr("other.h:7, DWARF")));
  EXPECT_THAT(
      check(R"(/^fn=work/,/^$/s/^\(0x[0-9a-f]*\) 2 /\1 3 /)").found("attribution", "message"),
      ElementsAre("work (prog) has instructions charged to the wrong source line."));
}

TEST_F(Attribution, FindsAWrongOrLostMarker) {
  build();
  profile();
  const std::string opens = "s/^fi=.*bump.h$/&\\ncfni=bump/;";
  const std::string closes = "s/^fe=.*prog.c$/&\\ncfni=??\?/;";
  EXPECT_THAT(check(opens + closes).errors(), IsEmpty());
  EXPECT_THAT(check(opens).found("attribution", "details"),
              ElementsAre(HasSubstr("the profile says inlined bump, DWARF not inlined")));
  EXPECT_THAT(
      check(replace_all(opens, "cfni=bump", "cfni=other") + closes).found("attribution", "details"),
      ElementsAre(HasSubstr("the profile says inlined other, DWARF inlined bump")));
  EXPECT_THAT(check(closes).found("attribution", "details"),
              ElementsAre(HasSubstr("the profile says not inlined, DWARF inlined bump")));
}

TEST_F(Attribution, NoMarkersAtAllAreAFaultOnlyWhereRequired) {
  build();
  const std::string own_only = "profiler_args: [--toggle-collect=main]";
  suite("", own_only);
  EXPECT_THAT(run().found("attribution", "message"), IsEmpty());
  suite("inline_markers: required", own_only);
  EXPECT_THAT(run().found("attribution", "message"), ElementsAre(HasSubstr("no cfni= markers")));
}

TEST_F(Attribution, AMissingOrRebuiltBinaryIsReportedAsSuch) {
  build();
  profile();
  const auto message = [&] {
    return shell("samegrind check --attribution --format json profile")
        .found("attribution", "message");
  };
  must("touch -d 2000-01-01 profile");
  EXPECT_THAT(message(), IsEmpty());
  build("\n\n\n\n");
  EXPECT_THAT(message(), ElementsAre(HasSubstr("prog has been rebuilt")));
  compile(
      "prog",
      "OUTLINE void first(void) { sink = 1; sink = 2; sink = 3; }\nint main(void) { first(); }");
  must("touch -d 1999-01-01 prog");
  EXPECT_THAT(message(), ElementsAre(HasSubstr("prog has been rebuilt")));
  must("rm prog");
  EXPECT_THAT(message(), ElementsAre(HasSubstr("prog is missing")));
}

TEST_F(Attribution, FindsAWrongFunctionWithoutDebugInformation) {
  build();
  must("strip -g prog");
  profile();
  EXPECT_THAT(check().errors(), IsEmpty());
  EXPECT_THAT(check("s/^fn=work/fn=main/").found("attribution", "details"),
              ElementsAre(HasSubstr("the symbol there is work")));
}

TEST_F(Attribution, WhatCannotBeCheckedIsSaid) {
  build();
  must("objcopy --only-keep-debug prog d; objcopy -g --add-gnu-debuglink=d prog");
  profile();
  EXPECT_THAT(check().errors(), IsEmpty());
  must("rm d");
  EXPECT_THAT(check().found("attribution", "message"),
              ElementsAre(HasSubstr("its debug file d was not found")));
  must("gcc -s -O0 -include prelude.h prog.c -o prog");
  EXPECT_THAT(check().found("attribution", "message"),
              ElementsAre(HasSubstr("stripped or replaced")));
}

TEST_F(Attribution, AFoldedFunctionMayHaveTheLinesOfAnyOfItsTwins) {
  write("p/u.c",
        "static __attribute__((noinline)) int h(int n) { return n * 37; }\nint one(int n) { return "
        "h(n) + 1; }");
  write("q/u.c",
        "\n\nstatic __attribute__((noinline)) int h(int n) { return n * 37; }\nint two(int n) { "
        "return h(n) + 2; }");
  for (const char* linker : {"lld", "gold"}) {
    compile(
        "prog", "int one(int), two(int);\nint main(int n, char** v) { sink = one(n) + two(n); }",
        fmt::format("gcc -O1 -ffunction-sections -fuse-ld={} -Wl,--icf=all p/u.c q/u.c", linker));
    profile();
    EXPECT_THAT(check().errors(), IsEmpty()) << linker;
    EXPECT_THAT(shell("samegrind symbolize --format json -e prog $(nm prog | awk '$3 == \"h\" { "
                      "print $1; exit }')")
                    .at("/aliases"),
                AllOf(HasSubstr("p/u.c"), HasSubstr("q/u.c")))
        << linker;
  }
}

TEST_F(Attribution, AProfileWithoutAddressesIsNoPass) {
  build();
  must("valgrind -q --tool=callgrind --callgrind-out-file=profile ./prog");
  EXPECT_THAT(check().found("attribution", "advice"),
              ElementsAre("Profile with --dump-instr=yes."));
}

TEST_F(Attribution, OrdinaryProfilesShowNothingButTheSameLineFault) {
  must(fmt::format(R"(cp {}/tests/programs/symbols/* .
g++ -O2 -g first.cpp second.cpp -o gcc; clang++ -O2 -gdwarf-4 first.cpp second.cpp -o clang
g++ -O2 -g -static -s first.cpp second.cpp -o static; rustc -O -g words.rs -o rust
for command in ./gcc ./clang ./static ./rust 'sort words.rs'; do
  valgrind -q --tool=callgrind --dump-instr=yes $command
done)",
                   shell_words({SAMEGRIND_SOURCE_DIR})));
  const Result result =
      shell("samegrind check --attribution --check contiguity=off --format json callgrind.out.*");
  EXPECT_EQ(result.count("/profiles"), 5);
  EXPECT_THAT(result.found("attribution", "message"),
              testing::Each(HasSubstr("the right line of the wrong file")))
      << result;
  // And the files really are others, not two spellings of one.
  write("details", join(result.found("attribution", "details"), "\n"));
  EXPECT_EQ(shell(R"(grep -E '/([^/ :]+):[0-9]+, DWARF [^ ]*/\1:' details)").out, "");
}

}  // namespace
}  // namespace samegrind
