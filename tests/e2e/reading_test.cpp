// Profiles of every producer, in every wrapping, and past every limit.
#include <fmt/format.h>

#include "base/escape.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

class Reading : public Sandbox {
 protected:
  void SetUp() override {
    must("cp " + shell_words({SAMEGRIND_SOURCE_DIR}) + "/tests/dialects/*.out .");
  }

  /// Leaves too little memory for any file below to be held whole. ASan needs all the addresses.
  const std::string cap_ = sanitized
                               ? "ASAN_OPTIONS+=:hard_rss_limit_mb=900:quarantine_size_mb=16; "
                               : "ulimit -v 700000; ";

  [[nodiscard]] Result capped(const std::string& command) const {
    return shell(cap_ + "samegrind " + command);
  }
};

TEST_F(Reading, EveryDialectGivesTheSameInEveryWrapping) {
  const Strings files = list_folder(path(""));
  ASSERT_GE(files.size(), 10);
  for (const std::string& file : files) {
    if (!file.ends_with(".out")) continue;
    const std::string text = read(file);
    std::string_view rest = std::string_view(text).substr(text.find("# expect: ") + 10);
    const std::string totals = fmt::format("[{}]", take_line(rest));
    const std::string normal = must("samegrind normalize " + file);
    for (const char* wrap : {"cat", R"(sed 's/$/\r/')", R"(sed '1s/^/\xef\xbb\xbf/')",
                             "sed 's/$/ \t/'", "sed 's/^[0-9]/ &/'", "perl -0pe 's/\\n$//'", "gzip",
                             "split -b 99 --filter=gzip", "samegrind normalize -"}) {
      must(fmt::format("{} <{} >wrapped", wrap, file));
      const Result result = shell("cat wrapped | samegrind check --format json --strict - wrapped");
      EXPECT_EQ(result.status, 0) << file << " " << wrap << result;
      EXPECT_EQ(result.at("/profiles/0/totals"), totals) << file << " " << wrap;
      EXPECT_EQ(must("samegrind normalize wrapped"), normal) << file << " " << wrap;
    }
  }
}

TEST_F(Reading, ReadsWhatValgrindsOtherToolsWrite) {
  must(
      "valgrind -q --tool=cachegrind --cachegrind-out-file=a true 2>&1; valgrind -q "
      "--tool=cachegrind --cachegrind-out-file=b echo 2>&1;"
      "cg_diff b a >less; valgrind -q --tool=massif --massif-out-file=m --xtree-memory=full "
      "--xtree-memory-file=tree ls");
  const Result result = shell("samegrind check --format json a b less tree");
  EXPECT_EQ(result.status, 0) << result;
  const auto total = [&](int i) {
    return std::stoll(result.at(fmt::format("/profiles/{}/totals/0", i)));
  };
  EXPECT_EQ(total(0), std::stoll(must("awk '/^summary/ {print $2}' a")));
  EXPECT_EQ(total(2), total(0) - total(1));
  EXPECT_LT(total(2), 0);
}

TEST_F(Reading, AFileCutShortIsNeverAPass) {
  compile("prog", "OUTLINE void f(void) { puts(\"\"); } int main(void) { f(); f(); }");
  must(
      "valgrind -q --tool=callgrind --combine-dumps=yes --dump-before=f --toggle-collect=main "
      "--callgrind-out-file=all ./prog;"
      "samegrind normalize all -o all; samegrind check --strict all; mkdir cut;"
      "for n in $(grep -n -B2 -A12 ^totals all | cut -d: -f1 | cut -d- -f1 | head -n -1); do head "
      "-n $n all >cut/at$n; done;"
      "gzip <all | head -c -5 >cut/gzip; head -n -1 cachegrind.out >cut/cachegrind");
  const Result result = shell("samegrind check --format json --strict cut");
  EXPECT_GT(result.count("/profiles"), 30);
  EXPECT_EQ(result.errors(), Strings(result.count("/profiles"), "format"));
  // The first dump alone is also what Callgrind writes without --combine-dumps, under this name.
  must("sed '/^totals/q' all >callgrind.out.77.1; samegrind check --strict callgrind.out.77.1");
  const Strings levels = shell("samegrind check --format json cut").found("format", "level");
  EXPECT_EQ(std::count(levels.begin(), levels.end(), "warning"), 1);
}

TEST_F(Reading, ACutThatCannotBeProvedGetsAWarning) {
  must(
      "valgrind -q --tool=callgrind --separate-threads=yes --combine-dumps=yes "
      "--callgrind-out-file=all '" SAMEGRIND_BUILD_DIR
      "/programs/threads';"
      "sed '/^totals/q' all >first; cp first callgrind.out.7-01; head -n 12 xdebug.out >php;"
      "samegrind check --strict --check contiguity=off all callgrind.out.7-01");
  for (const std::string file : {"first", "php"}) {
    EXPECT_THAT(shell("samegrind check --format json " + file).found("format", "level"),
                ElementsAre("warning"));
    EXPECT_THAT(shell("samegrind normalize " + file).err, HasSubstr(file + " may be cut short"));
    EXPECT_THAT(must(fmt::format("samegrind diff {0} {0}", file)),
                HasSubstr(file + " may be cut short"));
  }
}

TEST_F(Reading, AnErrorNamesTheFileAndTheLine) {
  write("bad", "events: Ir\nfn=f\n1 1\n1 -1\n");
  for (const char* command : {"normalize bad", "diff pprof.out bad"}) {
    const Result result = shell(std::string("samegrind ") + command);
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.out, "");
    EXPECT_EQ(result.err, "samegrind: bad:4: expected a cost, found \"-1\"\n");
  }
  must("echo hello | gzip >text.gz; iconv -t UTF-16 <pprof.out >wide");
  EXPECT_EQ(shell("samegrind check text.gz").err,
            "samegrind: text.gz: not a profile in Callgrind's format\n");
  EXPECT_THAT(shell("samegrind normalize wide").err, HasSubstr("UTF-16"));
  EXPECT_EQ(shell("samegrind diff /bin/true pprof.out").status, 2);
  must("gzip <pprof.out | perl -0777 -pe 'substr($_, -6, 1) ^= chr 1' >flipped");
  EXPECT_THAT(shell("samegrind check flipped").out, HasSubstr("the gzip data is damaged"));
}

TEST_F(Reading, NamesNeedNotBeUtf8) {
  write("a", "events: Ir\nfl=\xe9.c\nfn=caf\xe9\x1b[0m\n1 1\n");
  write("b", "events: Ir\nfl=\xe9.c\nfn=caf\xe9\x1b[0m\n1 2\n");
  EXPECT_THAT(must("samegrind normalize a"), HasSubstr("fn=caf\xe9\x1b[0m\n"));
  EXPECT_THAT(shell("samegrind diff a b").out, HasSubstr("caf\\xe9\\x1b[0m"));
  EXPECT_EQ(shell("samegrind diff a b --format json").at("/functions/0/self/after"), "2");
}

TEST_F(Reading, PastALimitItRefusesWithinAMemoryCap) {
  write("id", "events: Ir\nfn=(4000000000) f\n1 1\nfn=(9223372036854775807) g\n1 1\n");
  EXPECT_EQ(capped("normalize id").status, 0);
  const std::string start = "echo 'events: Ir'; echo fn=f; ";
  for (const auto& [make, message] : std::vector<std::pair<std::string, std::string>>{
           {start + "echo 'fn=(18446744073709551616) g'", ":3: the name id"},
           {start + "cat /dev/zero", ":3: the line is longer than 16 MiB"},
           {"{ " + start + "yes \"#$(printf %9999s)\"; } | gzip -4",
            "the gzip data expands past 16 MiB"},
           {"echo events: $(seq -f e%g 300)", ":1: there are more than 256 events"},
           {start + "yes 'part: 1'", "more than 250,000 parts"},
           {start + "echo 'fn=(0) x'; for i in $(seq 99); do echo \"fn=($i) "
                    "($((i-1)))'($((i-1)))\"; done",
            "a nested name expands past 8 MiB"},
           {start + R"sh(printf 'fn=(0) x%999999sx\n'; seq 9999 | sed "s/.*/fn=(&) (0)'&/")sh",
            "the nested names expand past 256 MiB"}}) {
    const Result result = capped("normalize - < <(" + make + ")");
    EXPECT_EQ(result.status, 2) << make;
    EXPECT_THAT(result.err, AllOf(HasSubstr("standard input:"), HasSubstr(message)));
  }
  must("{ echo events: $(seq -f e%g 256); echo fn=f; seq -f '%g 1' 99999; } >sparse");
  EXPECT_THAT(capped("diff sparse sparse").err,
              HasSubstr("sparse: its lines leave out most of their 25,599,744 costs"));
  EXPECT_THAT(capped("run /dev/zero").err, HasSubstr("/dev/zero: a suite may have at most 16 MiB"));
  must(
      "echo 'vars: {a0: \"\"' >s; for i in $(seq 15); do echo \" ,a$i: '$(printf "
      "\"\\${a$((i-1))}%.0s\" $(seq 30))'\"; done >>s;"
      "printf ' }\\nprograms: {p: {command: [/bin/true, \"${a15}\"]}}' >>s");
  EXPECT_THAT(capped("run s").err, HasSubstr("the suite's variables expand past"));
}

TEST_F(Reading, CheckHoldsNoFileWhole) {
  const Result result =
      shell("{ echo 'events: T'; yes \"$(printf 'fn=f\\n1 1\\n#%999s')\" | head -n 3000000; } | (" +
            cap_ + "samegrind check --format json -j1 -)");
  EXPECT_EQ(result.at("/profiles/0/totals"), "[1000000]") << result;
}

}  // namespace
}  // namespace samegrind
