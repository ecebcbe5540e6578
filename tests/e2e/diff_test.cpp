// `samegrind diff` and `samegrind normalize`.
#include <fmt/format.h>

#include "support/sandbox.h"

namespace samegrind {
namespace {

constexpr const char* deciding_program =
    R"(OUTLINE int pay(int n) { volatile int s = 0; for (int i = 0; i < 500; ++i) s += n; return s; }
OUTLINE int decide(int rounds) {
  int sum = 0;
  for (volatile int i = 0; i < rounds; ++i) sum += pay(i);
  return sum;
}
int main(int argc, char** argv) { decide(argv[1][0] - '0'); }
)";

class Diff : public Sandbox {
 protected:
  void profile(const std::string& out, const std::string& arguments) const {
    must(fmt::format("env -i valgrind -q --tool=callgrind --callgrind-out-file={} {}", out,
                     arguments));
  }

  [[nodiscard]] Result diff(const std::string& arguments) const {
    return shell("samegrind diff --format json " + arguments);
  }

  /// Of two made-up profiles with these bodies.
  [[nodiscard]] Result diff(const std::string& a, const std::string& b,
                            const std::string& options = "") const {
    for (const auto& [name, body] : {std::pair("a", a), {"b", b}}) {
      write(name,
            "event: Sum = Ir + 10 * Dr\nevent: Less = Sum - 100 Ir\nevent: Loop = Loop\nevents: Ir "
            "Dr\n" +
                body + "\n");
    }
    return diff("a b " + options);
  }
};

TEST_F(Diff, NamesTheOriginItsLineAndItsCalls) {
  compile("prog", deciding_program);
  profile("a", "./prog 2");
  profile("b", "./prog 5");
  const Result result = diff("a b");
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.at("/origin"), "decide");
  EXPECT_EQ(result.at("/functions/0/lines/0/line"), "4");
  EXPECT_EQ(result.at("/functions/0/calls/0/after"), "5");
  EXPECT_EQ(result.at("/functions/1/called"), R"({"after":5,"before":2})");
  EXPECT_THAT(shell("samegrind diff a b --own").out,
              AllOf(HasSubstr("decide (prog)  <- the likely origin\n"), HasSubstr("    prog.c:4: "),
                    HasSubstr("    calls pay: 2 -> 5\n"), HasSubstr("DIFFERENT  2 of ")));
  EXPECT_EQ(diff("a a").at("/likeness"), "equal");
}

TEST_F(Diff, OtherBuildFoldersAndNamesCompareAlike) {
  write("prog.c", replace_all(deciding_program, "OUTLINE", "__attribute__((noinline))"));
  write("h.rs",
        "fn keep(n: usize) -> usize { unsafe { std::ptr::read_volatile(&n) } }\n"
        "#[inline(never)] fn work(n: usize) -> usize { (0..n).map(keep).sum() }\n"
        "fn main() { keep(work(std::env::args().count() * 9)); }");
  must(
      "mkdir -p one deep/er; cp prog.c h.rs one; cp prog.c h.rs deep/er;"
      "(cd one; gcc -g -O1 prog.c -o old; rustc -g -O -Cmetadata=1 h.rs -o h-0123456789abcdef);"
      "(cd deep/er; gcc -g -O1 prog.c -o newer; rustc -g -O -Cmetadata=2 h.rs -o "
      "h-fedcba9876543210)");
  profile("a", "--dump-instr=yes one/old 2");
  profile("b", "--dump-instr=yes deep/er/newer 2");
  EXPECT_EQ(diff("a b --own").at("/likeness"), "equivalent") << diff("a b --own");
  profile("a", "--toggle-collect='*work*' --demangle=no one/h-*");
  profile("b", "--toggle-collect='*work*' --demangle=no deep/er/h-*");
  EXPECT_NE(must("grep work a"), must("grep work b"));
  EXPECT_EQ(diff("a b").at("/likeness"), "equivalent") << diff("a b");
}

TEST_F(Diff, MatchesNamesWithoutHidingADifference) {
  for (const auto& [a, b] :
       {std::pair("fn=f::h0123456789abcdef", "fn=f::hfedcba9876543210"),
        {"fn=f.llvm.123", "fn=f.llvm.45"},
        {"fn=f", "ob=prog\nfn=f"},
        {"fn=_RNvCs1a2B3c4D5e6_1h4work", "fn=_RNvCszY9xW8vU7t_1h4work"},
        {"fn=f(int) [clone .llvm.1]", "fn=f(int)"},
        {"fn=c[0123456789abcdef]::f", "fn=c[fedcba987654321]::f"},
        {"ob=/lib/libc-2.31.so\nfn=f", "ob=/usr/lib/libc.so.6\nfn=f"},
        {"fl=./a/./a/x.c\nfn=f", "fl=/b/a/../x.c\nfn=f"},
        {"fl=/srv/1/a.php\nfn=require::/srv/1/a.php", "fl=/www/a.php\nfn=require::/www/a.php"},
        {"ob=???\nfn=0x109000", "ob=???\nfn=0x4001000"}}) {
    EXPECT_EQ(diff(a + std::string("\n1 5"), b + std::string("\n1 5")).status, 0) << a;
    const Result result = diff(a + std::string("\n1 5"), b + std::string("\n1 6"));
    EXPECT_EQ(result.at("/functions/0/self"), R"({"after":6,"before":5})") << a;
  }
  const auto two = [](const char* first, const char* second, int n) {
    return fmt::format("{}\n1 {}\n{}\n1 {}", first, n, second, 9 - n);
  };
  EXPECT_EQ(diff(two("fn=f.llvm.1", "fn=f.llvm.2", 1), two("fn=f.llvm.1", "fn=f.llvm.2", 2))
                .count("/functions"),
            2);
  EXPECT_EQ(diff(two("fl=/1/a/m.c\nfn=f", "fl=/1/b/m.c\nfn=f", 1),
                 two("fl=/2/b/m.c\nfn=f", "fl=/2/a/m.c\nfn=f", 8))
                .status,
            0);
  EXPECT_EQ(diff(two("fl=/1/a/m.c\nfn=f", "fl=/1/b/m.c\nfn=f", 1),
                 two("fl=/2/b/m.c\nfn=f", "fl=/2/a/m.c\nfn=f", 1))
                .status,
            1);
}

TEST_F(Diff, SeesLinesMarkersCallsAndJumpsBehindEqualTotals) {
  const std::string body = "fn=f\n1 1\n2 2\njcnd=1/2 5\n2\ncfn=g\ncalls=2 5\n2 6\nfn=g\n5 6";
  for (const auto& [from, to] : {std::pair("1 1\n2 2", "1 2\n2 1"),
                                 {"2 2", "cfni=i\n2 2"},
                                 {"calls=2", "calls=3"},
                                 {"2 6", "2 7"},
                                 {"1/2", "2/2"},
                                 {"1/2", "1/3"},
                                 {"1 1", "1 1 1"}}) {
    const Result result = diff(body, replace_all(body, from, to));
    EXPECT_EQ(result.status, 1) << to;
    EXPECT_EQ(result.at("/functions/0/function"), "f") << to;
  }
  EXPECT_EQ(diff("fn=f\n1 1\n2 2\nfn=g\n1 1", "fn=f\n2 2\nfn=g\n1 1\nfn=f\n1 1").at("/likeness"),
            "block-order");
  EXPECT_EQ(must("samegrind diff a b"),
            "SAME  2 functions: the files differ only in block order\n");
}

TEST_F(Diff, LinesThatOnlyMovedComeLast) {
  const Result result = diff("fn=f\n1 9\n2 8\nfn=g\n5 1", "fn=f\n2 9\n3 8\nfn=g\n6 2");
  EXPECT_EQ(result.at("/origin"), "g");
  EXPECT_EQ(result.at("/functions/1/only_moved"), "true");
  EXPECT_EQ(diff("fn=f\n1 9", "fn=f\n2 9").at("/origin"), "(none)");
}

TEST_F(Diff, TakesACallGraphThatIsAllCycles) {
  const auto cycle = [](int n) {
    return fmt::format(
        "fn=f\n1 {0}\ncfn=g\ncalls={0} 1\n1 9\ncfn=f\ncalls=1 1\n1 9\nfn=g\n1 "
        "{0}\ncfn=f\ncalls={0} 1\n1 9",
        n);
  };
  const Result result = diff(cycle(1), cycle(2));
  EXPECT_EQ(result.at("/totals/0"), R"({"after":4,"before":2,"event":"Ir"})");
  EXPECT_EQ(result.count("/functions"), 2);
  EXPECT_EQ(result.at("/origin"), "(none)");
}

TEST_F(Diff, NarrowsToOwnCodeAnEventAndATolerance) {
  const std::string a = "ob=prog\nfn=f\n1 100 4\nob=libx.so.1\nfn=g\n1 10 1";
  const std::string b = "ob=prog\nfn=f\n1 100 4\nob=libx.so.1\nfn=g\n1 12 1";
  for (const auto& [options, status] : {std::pair("", 1),
                                        {"--own", 0},
                                        {"--own-object libx.so", 1},
                                        {"--own-object liby.so", 2},
                                        {"--event Dr", 0},
                                        {"--event Ir", 1},
                                        {"--event Dw", 2},
                                        {"--event Loop", 2},
                                        {"--tolerance 2", 0},
                                        {"--tolerance 1", 1},
                                        {"--tolerance 20%", 0},
                                        {"--tolerance 19%", 1},
                                        {"--tolerance 2 --tolerance 1%", 0},
                                        {"--tolerance ''", 2}}) {
    EXPECT_EQ(diff(a, b, options).status, status) << options;
  }
  EXPECT_EQ(diff(a, b, "--event Sum").at("/functions/0/self"), R"({"after":22,"before":20})");
  EXPECT_EQ(diff(a, b, "--event Less").at("/functions/0/self"), R"({"after":-1178,"before":-980})");
  EXPECT_EQ(diff("fn=f\n1 1", "fn=f\n1 1", "--own").status, 2);
  EXPECT_EQ(diff("", "").status, 1);
  write("c", "events: Time\nfn=f\n1 1\n");
  EXPECT_THAT(diff("a c").err, HasSubstr("no event to compare"));
}

using Normalize = Diff;

TEST_F(Normalize, GivesEqualBytesUnderEveryProfilerHeap) {
  compile("prog", deciding_program);
  for (size_t i = 0; i < 4; ++i) {
    profile(fmt::format(".{}raw{}", std::string(1 + 48 * i, '/'), i),
            "--dump-instr=yes --collect-jumps=yes ./prog 3");
    must(fmt::format(
        "samegrind normalize raw{0} >normal{0}; cmp normal0 normal{0}; samegrind diff raw0 raw{0}",
        i));
  }
  // The heaps did differ.
  EXPECT_NE(must("for f in raw?; do grep ^fn= $f | cksum; done | sort -u | wc -l"), "1\n");
  EXPECT_EQ(must("samegrind check normal0 >&2; samegrind normalize normal0"), read("normal0"));
}

TEST_F(Normalize, CallgrindAnnotateSeesTheSameCostsAndCalls) {
  compile("prog", deciding_program);
  profile("raw", "--dump-instr=yes --collect-jumps=yes ./prog 3");
  const auto annotated = [&](const std::string& file) {
    const Result result = shell("callgrind_annotate --auto=no --threshold=100 --tree=calling " +
                                file + " | grep -E '[*>] .*prog.c' | sed 's/ \\[.*//' | sort");
    EXPECT_EQ(result.err, "");
    return result.out;
  };
  must("samegrind normalize raw -o normal");
  EXPECT_THAT(annotated("normal"), HasSubstr("prog.c:pay (3x)"));
  EXPECT_EQ(annotated("normal"), annotated("raw"));
}

TEST_F(Normalize, KeepsThreadsUnlessToldToMergeThem) {
  profile("raw",
          "--separate-threads=yes --combine-dumps=yes '" SAMEGRIND_BUILD_DIR "/programs/threads'");
  must(
      "samegrind normalize raw >kept; samegrind normalize --merge-parts raw >merged; samegrind "
      "diff raw merged");
  EXPECT_EQ(must("grep ^t kept"), must("grep ^t raw"));
  EXPECT_EQ(must("grep -c ^totals merged; callgrind_annotate merged 2>&1 >/dev/null"), "1\n");
  const Result result = shell("samegrind check --format json --check contiguity=off raw merged");
  EXPECT_EQ(result.at("/profiles/0/totals"), result.at("/profiles/1/totals"));
}

TEST_F(Normalize, ItsOutputFileStaysWhatItIs) {
  write("a", "positions: instr bb line\nevents: Ir\nfn=f\n0x14 0x10 3 1\n");
  const std::string normal = must("samegrind normalize a");
  EXPECT_THAT(normal, AllOf(HasSubstr("positions: instr line\n"), HasSubstr("\n0x14 3 1\n")));
  EXPECT_EQ(
      must("mkfifo pipe; exec 7<>pipe; samegrind normalize a -o pipe; test -p pipe; head -n1 <&7"),
      "# callgrind format\n");
  EXPECT_EQ(must("touch own; chmod 600 own; ln -s own link; samegrind normalize a -o link; test -L "
                 "link; stat -c %a own"),
            "600\n");
  EXPECT_EQ(read("own"), normal);
  EXPECT_EQ(must("samegrind normalize a -o a.gz; gunzip <a.gz"), normal);
}

TEST_F(Normalize, RefusesWhatItCannotSumAndThenWritesNothing) {
  const std::string text =
      "events: Ir\nfn=f\n1 1\ncfn=f\ncalls=1 1\n1 0xffffffffffffffff\ncalls=1 1\n1 1\n";
  write("a", text);
  EXPECT_THAT(shell("samegrind normalize a -o a").err,
              HasSubstr("a: costs or counts overflow 64 bits"));
  EXPECT_EQ(read("a"), text);
  write("b", "events: Ir\nfn=f\n1 0xffffffffffffffff\npart: 2\nfn=f\n1 1\n");
  EXPECT_THAT(shell("samegrind normalize b").err,
              HasSubstr("b:6: the costs of Ir overflow 64 bits"));
  write("c", "events: Ir\nfn=f\n1 1\nevents: Dr\nfn=f\n1 1\n");
  EXPECT_EQ(shell("samegrind normalize --merge-parts c").status, 2);
}

}  // namespace
}  // namespace samegrind
