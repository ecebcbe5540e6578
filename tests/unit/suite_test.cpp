#include "suite/loader.h"
#include "support/sandbox.h"
#include "tools/init/starter.h"

namespace samegrind {
namespace {

using std::chrono::milliseconds;

class SuiteFile : public Sandbox {
 protected:
  [[nodiscard]] Suite load(const std::string& text, const Variables& defines = {}) const {
    write("s.yaml", text);
    return load_suite(path("s.yaml"), defines);
  }

  /// Without the folder.
  [[nodiscard]] std::string problem(const std::string& text, const Variables& defines = {}) const {
    return replace_all(error_of([&] { std::ignore = load(text, defines); }), path(""), "");
  }

  [[nodiscard]] Program program(const std::string& keys) const {
    return load("programs:\n  p: {command: [/bin/true], " + keys + "}").programs.at(0);
  }
};

TEST_F(SuiteFile, OnlyProgramsIsRequired) {
  const Suite suite = load("programs: {p: {command: [/bin/true]}}");
  EXPECT_EQ(suite.profiler, "valgrind");
  EXPECT_EQ(suite.repeats, 2);
  EXPECT_THAT(suite.settings, IsEmpty());
  EXPECT_EQ(suite.golden_dir, "");
  EXPECT_EQ(suite.programs.at(0).cwd + "/", path(""));
  EXPECT_EQ(suite.programs.at(0).timeout, milliseconds(120000));
}

TEST_F(SuiteFile, ReadsEveryKey) {
  must("mkdir -p bin data; cp /bin/true bin/p; touch data/in");
  const Suite suite = load(R"(
version: 1
profiler: {command: bin/p, args: [--cache-sim=yes]}
repeats: 3
timeout: 2m
golden_dir: g
vars: {bin: bin, exe: "${bin}/p"}
settings:
  z: {}
  a: {hwcaps: "-AVX2, -FMA", env: {A: 010}}
checks: {profiler: error}
programs:
  p:
    command: ["${exe}", 010, "$${x}", ~]
    cwd: data
    stdin: data/in
    env: {EMPTY: }
    exit_code: 3
    profiler_args: --branch-sim=yes
    threads: calls
    own: [libx.so, bin/lib.so]
    compare_output: stdout
    checks: {golden: warn}
    golden: {level: cost, functions: [main], tolerance: 1.5%}
)");
  EXPECT_EQ(suite.profiler, path("bin/p"));
  EXPECT_EQ(suite.repeats, 3);
  EXPECT_EQ(suite.golden_dir, path("g"));
  EXPECT_EQ(suite.settings.at(0).name, "z");
  EXPECT_THAT(suite.settings.at(1).hwcaps, ElementsAre("-AVX2", "-FMA"));
  EXPECT_EQ(suite.settings.at(1).env.at("A"), "010");
  EXPECT_EQ(suite.checks.at("profiler"), Level::error);
  const Program& p = suite.programs.at(0);
  EXPECT_THAT(p.command, ElementsAre("../bin/p", "010", "${x}", "~"));
  EXPECT_EQ(p.executable, path("bin/p"));
  EXPECT_EQ(p.stdin_path, path("data/in"));
  EXPECT_EQ(p.env.at("EMPTY"), "");
  EXPECT_EQ(p.exit_code, 3);
  EXPECT_EQ(p.timeout, milliseconds(120000));
  EXPECT_THAT(p.profiler_args, ElementsAre("--cache-sim=yes", "--branch-sim=yes"));
  EXPECT_EQ(p.threads, ThreadPolicy::calls);
  EXPECT_THAT(p.own, ElementsAre("libx.so", path("bin/lib.so")));
  EXPECT_TRUE(p.compare_stdout && !p.compare_stderr);
  EXPECT_EQ(p.checks.at("golden"), Level::warning);
  EXPECT_EQ(p.golden->level, GoldenLevel::cost);
  EXPECT_EQ(p.golden->tolerance.percent, 1.5);
  EXPECT_EQ(p.unusable, "");
}

TEST_F(SuiteFile, TheOrderOfKeysInTheFileDoesNotMatter) {
  const Program p = load(
                        "programs: {p: {command: [/bin/true], limits: {Ir: {floor: 9}}}}\n"
                        "profiler: {inline_markers: required}\ninline_markers: optional\n"
                        "limits: {allocations: {floor: 5, growth: 7}}\ntimeout: 3")
                        .programs.at(0);
  EXPECT_TRUE(p.markers_required);
  EXPECT_EQ(p.timeout, milliseconds(3000));
  EXPECT_EQ(p.limits.at("allocations").growth_text(), "7 or 5, whichever is more");
  EXPECT_EQ(p.limits.at("Ir").growth_text(), "2% or 9, whichever is more");
}

TEST_F(SuiteFile, TakesWhatPeopleType) {
  EXPECT_EQ(program("timeout: 90").timeout, milliseconds(90000));
  EXPECT_EQ(program("timeout: 1.5s").timeout, milliseconds(1500));
  EXPECT_EQ(program("golden: process").golden->level, GoldenLevel::process);
  const Suite suite = load(
      "\xEF\xBB\xBF"
      "programs:\r\n  a: &a # first\r\n    command: /bin/echo 'a b' \"c\\\"\" d\\ e ''\r\n"
      "    exit_code: 1\r\n  b:\r\n    exit_code: 2\r\n    <<: *a\r\n");
  EXPECT_THAT(suite.programs.at(1).command, ElementsAre("/bin/echo", "a b", "c\"", "d e", ""));
  EXPECT_EQ(suite.programs.at(1).exit_code, 2);
}

TEST_F(SuiteFile, AFaultGetsItsPlaceAndCause) {
  const std::string p = "programs:\n  p:\n    command: [/bin/true]\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {p + "repeat: 3", R"(s.yaml:4:1: unknown key "repeat"; did you mean "repeats"?)"},
      {p + "repeats: 0", "s.yaml:4:10: repeats must be a whole number from 1"},
      {p + "repeats:\ntimeout: 1", "s.yaml:4:1: repeats must be a single value, but is empty"},
      {p + "timeout: soon", "s.yaml:4:10: timeout must be a time"},
      {p + "version: 2\nnew: 1", "s.yaml:4:10: this samegrind reads suites of version 1"},
      {p + "    command: [/bin/true]",
       R"(s.yaml:4:5: duplicate key "command"; the first is at s.yaml:3:5)"},
      {p + "\tthreads: calls", "s.yaml:4:1: a tab in the indentation"},
      {p + "---\nrepeats: 3", "s.yaml:4:1: a second document"},
      {p + "checks: {determinsm: off}",
       R"(s.yaml:4:10: unknown check "determinsm"; did you mean "determinism"?)"},
      {p + "checks: {golden: no}", R"(s.yaml:4:18: unknown level "no")"},
      {p + "settings: {a: {hwcaps: [-avx2]}}",
       R"(s.yaml:4:25: glibc ignores "-avx2"; did you mean "-AVX2"?)"},
      {p + "settings: {}", "s.yaml:4:11: settings is empty"},
      {p + "    golden: {tolerance: 2%}", "s.yaml:4:25: a tolerance needs costs"},
      {p + "    golden: {level: cost, tolerance: 0.02}",
       "s.yaml:4:38: tolerance must be a percentage"},
      {p + "    cwd: ${biuld}\nvars: {build: x}",
       R"(s.yaml:4:10: unknown variable "biuld"; did you mean "build"?)"},
      {p + "    cwd: ${a}\nvars: {a: '${a}'}",
       "s.yaml:5:11: this variable is defined in terms of itself"},
      {p + "profiler: {args: [--callgrind-out-file=x]}",
       "s.yaml:4:19: --callgrind-out-file is for samegrind to set"},
      {p + "x-a: &a [*a]", "s.yaml:4:10: this alias stands inside its own anchor"},
      {"programs: {p: {command: a | b}}", R"(s.yaml:1:25: "|" needs a shell)"},
      {"programs: {p: {command: [${b}/x]}}", "a word with ${...} needs quotes"},
      {"programs: {p: {}}", R"(s.yaml:1:12: program "p" has no command)"},
      {"programs: [a]", "s.yaml:1:11: programs must be a map"},
      {"", "s.yaml:1:1: the suite has no programs"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(problem(text), HasSubstr(message)) << text;
  EXPECT_THAT(problem(p + "vars: {build: x}", {{"bild", "y"}}),
              HasSubstr("did you mean \"build\"?"));
}

TEST_F(SuiteFile, RefusesAnAliasBomb) {
  std::string text = "x-0: &a0 [a, a, a, a, a, a, a, a]\n";
  for (int i = 1; i < 12; ++i) {
    const std::string alias = "*a" + std::to_string(i - 1);
    text += "x-" + std::to_string(i) + ": &a" + std::to_string(i) + " [" +
            join(Strings(8, alias), ", ") + "]\n";
  }
  EXPECT_THAT(problem(text), HasSubstr("expands to more than 128 MiB"));
}

TEST_F(SuiteFile, AMissingFileIsHeldAgainstItsProgramAlone) {
  EXPECT_THAT(load("programs: {p: {command: [./gone]}}").programs.at(0).unusable,
              AllOf(HasSubstr("s.yaml:1:26: "), HasSubstr("gone does not exist")));
  EXPECT_THAT(program("stdin: gone").unusable, HasSubstr("is not a readable file"));
}

TEST_F(SuiteFile, TheStarterSuiteKeepsEveryWord) {
  const Strings command = {"/bin/echo", "",      "-",         "null", "a: b",    "[x], #y",
                           "${HOME}",   "$${a}", "q\"\\\n\t", "010",  "\xc3\xa9"};
  EXPECT_EQ(load(starter_suite({.command = command, .name = "echo"})).programs.at(0).command,
            command);
}

TEST(SuiteSchema, NamesEveryCheckAndEverySourceThatCanBePinned) {
  const std::string schema = read_file(SAMEGRIND_SOURCE_DIR "/schemas/suite.schema.json");
  for (const Strings& names : {check_and_group_names(), pinnable_sources.names()})
    EXPECT_THAT(schema, HasSubstr('"' + join(names, "\", \"") + "\"]"));
}

}  // namespace
}  // namespace samegrind
