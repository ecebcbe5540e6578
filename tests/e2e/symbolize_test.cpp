// The `symbolize` command.
#include <fmt/format.h>

#include <random>

#include "support/sandbox.h"

namespace samegrind {
namespace {

class Symbolize : public Sandbox {
 protected:
  /// The label `after` follows a call that is inlined from line 4, and begins line 5.
  void build(const std::string& compiler = "gcc -O1") const {
    compile("prog", R"(OUTLINE void callee(void) { sink = 1; }
INLINE void inner(void) { callee(); }
int main(void) {
  inner();
  __asm__ volatile("after: nop");
})",
            compiler);
  }

  [[nodiscard]] std::string address_of(const std::string& symbol) const {
    return must(fmt::format(R"(nm prog | awk '$3 == "{}" {{ printf "%s", $1 }}')", symbol));
  }

  /// What it prints, without this folder in the paths.
  [[nodiscard]] std::string answer(const std::string& arguments) const {
    return replace_all(must("samegrind symbolize -e prog " + arguments), path(""), "");
  }
};

TEST_F(Symbolize, AnswersInTheOrderAndLayoutOfAddr2line) {
  build();
  const std::string after = address_of("after");
  EXPECT_EQ(
      answer(fmt::format("0x{0} 0 {0}", after)),
      fmt::format("0x{0}\nmain\nprog.c:5\n0x0000000000000000\n??\n??:0\n0x{0}\nmain\nprog.c:5\n",
                  after));
  EXPECT_EQ(answer("-afi --return-addresses " + after),
            fmt::format("0x{}\ninner\nprog.c:2\nmain\nprog.c:4\n", after));
}

TEST_F(Symbolize, ManyScatteredAddressesComeBackInTheirOrderOnAnyNumberOfThreads) {
  std::mt19937 random(1);
  std::string questions;
  for (int i = 0; i < 20000; ++i)
    questions += fmt::format("0x{:016x}\n", 0x30000 + random() % 0x100000);
  write("questions", questions);
  EXPECT_EQ(must(R"(ask() { samegrind symbolize -e $(gcc -print-file-name=libc.so.6) "$@"; }
ask -j 1 <questions >one; cat questions | ask -j 4 | cmp - one; grep ^0x one | cmp - questions
cmp <(sort questions | ask --one-pass | sort) <(sort one); echo same)"),
            "same\n");
}

TEST_F(Symbolize, AnswersEachLineAtOnceAsACoProcess) {
  build();
  EXPECT_EQ(must(fmt::format(R"(coproc samegrind symbolize -e prog
for address in {} {}; do
  echo $address >&"${{COPROC[1]}}"
  read -r _ <&"${{COPROC[0]}}"; read -r name <&"${{COPROC[0]}}"; read -r _ <&"${{COPROC[0]}}"; echo $name
done)",
                             address_of("callee"), address_of("after"))),
            "callee\nmain\n");
}

TEST_F(Symbolize, AWordThatIsNoAddressIsNamedAndKeepsTheAnswersInStep) {
  build();
  const Result result = shell(
      fmt::format(R"(printf '\r\nmain\r\n{}' | samegrind symbolize -e prog)", address_of("after")));
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.err, "samegrind: standard input:2: \"main\" is not a hexadecimal address\n");
  EXPECT_THAT(result.out,
              AllOf(testing::StartsWith("0x0000000000000000\n??\n??:0\n"), HasSubstr("prog.c:5")));
  EXPECT_EQ(shell("samegrind symbolize -e prog xyz").status, 2);
}

TEST_F(Symbolize, DemanglesCxxAndRust) {
  write("prog.s", R"(.text
_ZN2ns1fEi: nop
_ZN4core3ptr13drop$LT$T$GT$17h0123456789abcdefE: nop
_RNvCs1234_7mycrate3foo: nop
f: nop
)");
  must("gcc -shared -nostdlib prog.s -o prog");
  EXPECT_EQ(must("nm -n prog | awk '$2 == \"t\" { print $1 }' | samegrind symbolize -C -e prog | "
                 "sed -n '2~3p'"),
            "ns::f(int)\ncore::ptr::drop<T>\nmycrate::foo\nf\n");
}

TEST_F(Symbolize, JsonHasTheOtherRowsAtAnAddressAndAllNames) {
  compile("prog",
          "int target(int n) {\n  int m = n;\n  return m + 1;\n}\nint a(int) "
          "__attribute__((alias(\"target\")));\nint main(void) {}",
          "gcc -O2 -fcf-protection=none");
  const Result result = shell("samegrind symbolize --format json -e prog " + address_of("target"));
  EXPECT_EQ(result.at("/frames/0/function"), "target");
  EXPECT_EQ(result.at("/frames/0/line"), "3");
  EXPECT_EQ(result.at("/candidates/0/line"), "1");
  EXPECT_EQ(result.at("/candidates/1/line"), "2");
  EXPECT_EQ(result.at("/aliases/0/function"), "a");
  EXPECT_EQ(result.at("/aliases/0/line"), "1");
  EXPECT_EQ(result.at("/from_declaration"), "(none)");
}

TEST_F(Symbolize, AHoleGetsTheDeclarationAndAnImplicitMemberThatOfItsClass) {
  write("prog.cpp",
        "struct Part { ~Part(); };\nPart::~Part() {}\n\nstruct Whole { Part part; };\n\nint main() "
        "{\n  Whole whole;\n}\n");
  // Without its .loc lines, the assembler writes a line table that has files and no rows.
  must(R"(clang++ -g -S prog.cpp; sed -i '/^\s*\.loc\s/d' prog.s; clang++ prog.s -o prog)");
  for (const auto& [symbol, line] : {std::pair("main", "6"), {"_ZN5WholeD2Ev", "4"}}) {
    EXPECT_THAT(answer(address_of(symbol)),
                testing::EndsWith(fmt::format("\nprog.cpp:{}\n", line)));
    EXPECT_EQ(shell("samegrind symbolize --format json -e prog " + address_of(symbol))
                  .at("/from_declaration"),
              "true");
  }
  must(R"(g++ -g -S prog.cpp; sed -i '/^\s*\.loc\s/d' prog.s; g++ prog.s -o prog)");
  EXPECT_THAT(answer(address_of("_ZN5WholeD2Ev")), testing::EndsWith("\nprog.cpp:4\n"));
}

TEST_F(Symbolize, LoadsOnlyTheUnitsThatAreAskedAbout) {
  write("other.c", "int other(void) { return 1; }");
  for (const char* compiler : {"gcc -O1 other.c", "clang -O1 other.c"}) {
    build(compiler);
    const std::string err =
        shell(fmt::format("samegrind symbolize -j 1 --stats -e prog {0} {0}", address_of("after")))
            .err;
    EXPECT_THAT(err, AllOf(HasSubstr("units: 1 of 2 loaded\nfunctions: 2\n"),
                           HasSubstr("stack cache: 1 hits, 1 misses")))
        << compiler;
  }
}

TEST_F(Symbolize, FindsADebugFileByBuildIdAndRefusesAnotherBuilds) {
  build("gcc -O1 -Wl,--build-id=0xabcdef01");
  const std::string after = address_of("after");
  must(
      "mkdir -p d/.build-id/ab; objcopy --only-keep-debug prog d/.build-id/ab/cdef01.debug; strip "
      "prog");
  EXPECT_THAT(answer("--debug-dir d " + after), HasSubstr("main\nprog.c:5\n"));
  must("gcc -g -xc - -o d/.build-id/ab/cdef01.debug <<<'int main(void) {}'");
  const Result result = shell("samegrind symbolize --debug-dir d -e prog " + after);
  EXPECT_THAT(result.err, HasSubstr("belongs to another build"));
  EXPECT_THAT(result.out, HasSubstr("??\n??:0"));
}

TEST_F(Symbolize, PoorerAnswersAreNeverSilent) {
  const std::vector<std::tuple<const char*, const char*, const char*>> cases = {
      {"gcc -O1", "strip -g prog", "no debug information"},
      {"gcc -O1", "cp prog d; objcopy -g --add-gnu-debuglink=d prog; rm d",
       "its debug file d was not found"},
      {"gcc -O1", "cp prog d; objcopy -g --add-gnu-debuglink=d prog; echo >d",
       "d: not an ELF file"},
      {"gcc -O1", "objcopy -R .debug_str prog",
       "some names in its debug information cannot be read"},
      {"gcc -O1 -gsplit-dwarf", "rm *.dwo", "prog.dwo is missing"},
      // A newer libdw reads a whole package.
      {"gcc -O1 -gsplit-dwarf", "dwp -e prog; rm *.dwo; truncate -s 99 prog.dwp",
       "prog.dwp cannot be read"},
      {"gcc -O1", "cp prog twin; dwz -m shared prog twin; rm shared",
       "its dwz file shared was not found"},
  };
  for (const auto& [compiler, damage, message] : cases) {
    build(compiler);
    must(damage);
    const Result result = shell("samegrind symbolize -e prog " + address_of("after"));
    EXPECT_EQ(result.status, 0) << damage;
    EXPECT_THAT(result.err, HasSubstr(message)) << damage;
    EXPECT_THAT(result.out, HasSubstr("\nmain\n")) << damage;
  }
}

TEST_F(Symbolize, AFileThatIsCutShortOrNoBinaryGetsAnError) {
  build();
  must(
      "gcc -c -g -xc - -o object <<<'int f(void) {}'; touch empty; for n in 20 64 1000 9000 -1; do "
      "head -c $n prog >cut$n; done");
  for (const char* name : {"gone", ".", "prog.c", "empty", "object", "cut20", "cut64", "cut1000",
                           "cut9000", "cut-1"}) {
    const Result result = shell(fmt::format("samegrind symbolize -e {} 0", name));
    EXPECT_EQ(result.status, 2) << name;
    EXPECT_THAT(result.err, testing::StartsWith(fmt::format("samegrind: {}: ", name)));
  }
}

TEST_F(Symbolize, ABinaryThatIsTruncatedMeanwhileIsAnError) {
  build();
  const Result result =
      shell(R"(mkfifo in out; samegrind symbolize -e prog <in >out & exec 3>in 4<out
echo 0 >&3; read -r _ <&4; : >prog; echo 1140 >&3; wait $!)");
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.err, "samegrind: prog was changed while it was being read\n");
}

TEST_F(Symbolize, DamageNeverCrashesIt) {
  std::mt19937 random(1);
  for (const char* compiler : {"gcc -O1", "gcc -O1 -gz", "clang -O1"}) {
    build(compiler);
    const std::string sound = read("prog");
    for (int i = 0; i < 150; ++i) {
      std::string damaged = sound;
      // The debug information, the symbols and the section table lie at the end.
      for (int n = 0; n < 12; ++n)
        damaged[damaged.size() - 1 - random() % 5000] = static_cast<char>(random());
      write(fmt::format("damaged/{}", i), damaged);
    }
    EXPECT_EQ(must(R"(printf '%x\n' $(seq 4096 4500) >questions; for file in damaged/*; do
  status=0; samegrind symbolize --format json -e $file <questions &>/dev/null || status=$?; echo $status
done | sort -u)"),
              "0\n2\n")
        << compiler;
  }
}

}  // namespace
}  // namespace samegrind
