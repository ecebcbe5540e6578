// `init` alone gates a project of Meson, Cargo, Go or pytest.
#include <fmt/format.h>

#include <cstdlib>

#include "support/sandbox.h"

namespace samegrind {
namespace {

using testing::Key;
using testing::UnorderedElementsAre;

class Projects : public Sandbox {
 protected:
  /// With the distribution's tools, and caches of its own.
  [[nodiscard]] Result in_repo(const std::string& script) const {
    return shell(
        "export GIT_CONFIG_GLOBAL=$PWD/gitconfig GOCACHE=$PWD/go GOFLAGS=-buildvcs=false "
        "CARGO_HOME=$PWD/cargo "
        "PATH=$(dirname $(command -v samegrind)):/usr/bin:/bin GIT_{AUTHOR,COMMITTER}_NAME=test "
        "GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid; cd repo; set -e\n" +
        script);
  }

  /// Commits the project, and then what `init` has written. Nothing else may be left for git to
  /// see.
  void init(const std::string& script) const {
    write("repo/.gitignore", "samegrind-out\ntarget\n*.so\nbuild\n.venv\n__pycache__\n");
    const Result result = in_repo(
        "git init -q; git add -A; git commit -qm project\n" + script +
        "\ngit add samegrind.yaml golden; git commit -qm gate; test -z \"$(git status -s)\"");
    ASSERT_EQ(result.status, 0) << result;
  }

  /// Each further job would cost a further start of the interpreter.
  [[nodiscard]] Result after(const std::string& edit) const {
    return in_repo(edit + "\nsamegrind run -j1 --against HEAD --repeats 1 --format json");
  }

  /// By "PROGRAM/NAME".
  static std::map<std::string, uint64_t> instructions_in(const Result& result) {
    std::map<std::string, uint64_t> counts;
    for (size_t i = 0; i < result.count("/measurements"); ++i) {
      const std::string at = fmt::format("/measurements/{}/", i);
      const std::string name = result.at(at + "name");
      counts[result.at(at + "program") +
             (is_among(name, {"(none)", "", "null"}) ? "" : "/" + name)] =
          parse_number(result.at(at + "metrics/instructions")).value_or(0);
    }
    return counts;
  }

  /// "MEASUREMENT at FILE:LINE in FUNCTION" for each error.
  static Strings failures_in(const Result& result) {
    Strings failures;
    for (size_t i = 0; i < result.count("/findings"); ++i) {
      const auto of = [&](const char* key) {
        return result.at(fmt::format("/findings/{}/{}", i, key));
      };
      if (of("level") == "error")
        failures.push_back(fmt::format(
            "{} at {}:{} in {}", of("measurement") == "(none)" ? of("program") : of("measurement"),
            of("file"), of("line"), of("function")));
    }
    return failures;
  }

  void write_python_project() const {
    write("repo/src/lex/__init__.py", R"(def checksum(text):
    total = 17
    for letter in text[:1000]:
        total = (total * 31 ^ ord(letter)) & 0xFFFFFF
    return total


def sample():
    return "".join(f"w{n % 300} " for n in range(2000))
)");
    write("repo/tests/test_lex.py", R"(import subprocess, sys, unittest
import pytest
import lex

@pytest.fixture
def text():
    return [lex.sample() for _ in range(20)][0]

def test_checksum(text):
    assert lex.checksum(text)

def test_timed(benchmark):
    assert benchmark(len, lex.sample())

@pytest.mark.parametrize("size", [1, "a b::c"])
def test_imports(size, tmp_path):
    import lex.late
    assert not list(tmp_path.iterdir())

@pytest.mark.parametrize("path", [__file__])
def test_child(path):
    assert subprocess.run([sys.executable, "-c", "import lex"], stdout=sys.stdout).returncode == 0

def test_deep():
    sys.setrecursionlimit(30000)
    down = lambda levels: levels and down(levels - 1)
    down(20000)

def test_skips():
    pytest.skip()

class TestOld(unittest.TestCase):
    def setUp(self):
        lex.sample()

    def test_method(self):
        self.assertTrue([[] for _ in range(2000)])
)");
    write("repo/src/lex/late.py", "TABLE = list(range(100000))\n");
  }
};

TEST_F(Projects, Meson) {
  write("repo/meson.build", R"(project('lex', 'c')
assert(get_option('speed') == 'high')
program = executable('check', 'check.c', build_by_default: false)
test('small', program, args: '0', env: {'SIZE': get_option('size')}, suite: 'unit')
test('fails', program, args: '3', env: {'SIZE': '1'}, should_fail: true)
test('skips', program, args: '77', env: {'SIZE': '1'})
benchmark('reads', program, args: ['0', 'meson.build'], env: {'SIZE': '1'}, workdir: meson.current_source_dir())
)");
  write("repo/meson_options.txt",
        "option('speed', type: 'string')\noption('size', type: 'string', value: '1000')\n");
  write("repo/check.c", R"(#include <stdio.h>
#include <stdlib.h>
#ifndef __OPTIMIZE__
#error not optimised
#endif
__attribute__((noinline)) void work(int n) { for (volatile int i = 0; i < n * 10; ++i) {} }
int main(int count, char** words) {
  work(atoi(getenv("SIZE")));
  return count > 2 && !fopen(words[2], "r") ? 1 : atoi(words[1]);
}
)");
  init("CC=gcc meson setup build -Dspeed=high >log; rm log; samegrind init build");
  EXPECT_THAT(read("repo/samegrind.yaml"),
              AllOf(HasSubstr("CC=gcc meson setup"), Not(HasSubstr("exclude:"))));
  const Result result = after("sed -i 's/n \\* 10/n * 12/' check.c");
  EXPECT_THAT(instructions_in(result),
              ElementsAre(Key("benchmark.reads"), Key("fails"), Key("unit.small")))
      << result;
  EXPECT_THAT(failures_in(result), ElementsAre("unit.small at check.c:6 in work"));
  // As `meson test` does, it builds what it runs.
  EXPECT_EQ(in_repo("git checkout -q .; samegrind run --repeats 1").status, 0);
  EXPECT_THAT(
      failures_in(in_repo(
          "sed -i s/1000/1200/ meson_options.txt; samegrind run --repeats 1 --format json")),
      ElementsAre(testing::StartsWith("unit.small")));
}

TEST_F(Projects, Cargo) {
  const std::string manifest =
      "[package]\nname = 'my-lex'\nversion = '0.1.0'\nedition = '2021'\n[profile.release]\nstrip = "
      "true\n[workspace]\nmembers = ['macros']\n";
  write("repo/Cargo.toml", manifest);
  write("repo/src/main.rs", "fn main() {}\n");
  write("repo/src/lib.rs", R"(#[inline(never)]
pub fn checksum(text: &str) -> u32 {
    text.bytes().take(10000).fold(17u32, |sum, byte| sum.rotate_left(5).wrapping_mul(31) ^ byte as u32)
}
#[test]
fn sums() { assert_ne!(checksum(&"abc def ".repeat(2000)), 0); }
)");
  write("repo/tests/outside.rs",
        "#[test]\nfn reads() { std::fs::metadata(\"Cargo.toml\").unwrap(); }\n");
  write("repo/benches/nightly.rs", "#![feature(test)]\n");
  write("repo/benches/plain.rs", "#[test]\nfn once() {}\n");
  write("repo/macros/Cargo.toml",
        "[package]\nname = 'macros'\nversion = '1.0.0'\n[lib]\nproc-macro = true\n");
  write("repo/macros/src/lib.rs",
        "#[test]\nfn version() { std::env::var(\"CARGO_PKG_VERSION\").unwrap(); }\n");
  init("cargo generate-lockfile -q; git add Cargo.lock; samegrind init .");
  EXPECT_EQ(read("repo/Cargo.toml"), manifest);
  EXPECT_THAT(read("repo/samegrind.yaml"), HasSubstr("codegen-units=1"));
  // Another version gives each executable another name.
  const Result result = after("sed -i s/10000/12000/ src/lib.rs; sed -i s/0.1.0/0.2.0/ Cargo.toml");
  EXPECT_THAT(instructions_in(result),
              ElementsAre(testing::Pair(testing::StartsWith("macros"), testing::_),
                          Key("my-lex.bench.plain/once"), Key("my-lex.test.outside/reads"),
                          Key("my-lex/sums")))
      << result;
  EXPECT_THAT(result.out, Not(HasSubstr("no longer")));
  EXPECT_THAT(failures_in(result), ElementsAre(testing::StartsWith("sums at src/lib.rs:3 in ")));

  const Result one = in_repo(
      "git rm -rq golden samegrind.yaml; samegrind init -- $(find target -name 'outside-*' "
      "-executable | head -1) rea");
  EXPECT_THAT(read("repo/samegrind.yaml"), HasSubstr("names: [my-lex.test.outside]\n  args: [rea]"))
      << one;
  EXPECT_EQ(one.status, 0);
}

TEST_F(Projects, Go) {
  write("repo/go.mod", "module example.invalid/lex\ngo 1.19\n");
  write("repo/empty/empty.go", "package empty\n");
  write("repo/lex.go", R"(package lex

var Extra = 0
//go:noinline
func Checksum(rounds int) (sum int) {
	for i := 0; i < rounds*10; i++ { sum = sum*31 ^ i }
	return sum
}

func Deep(levels int) int {
	var room [100]int
	if levels == 0 { return room[levels] }
	return Deep(levels-1) + room[levels%100]
}
)");
  write("repo/lex_test.go", R"(package lex

import ("os"; "testing"; "time")

var kept [][]byte
var nowhere *int
func TestSmall(t *testing.T) { defer func() { recover(); Checksum(2000) }(); Deep(1000); *nowhere = 1 }
func TestAllocates(t *testing.T) { for i := 0; i < 100; i++ { kept = append(kept, make([]byte, 100+Extra)) } }
func TestSeed(t *testing.T) { Deep(time.Now().Nanosecond() / 1000 % 9973) }
func TestParallel(t *testing.T) {
	t.Run("later", func(t *testing.T) { t.Parallel(); os.ReadFile("go.mod"); Checksum(1000) })
}
func BenchmarkOuter(b *testing.B) {
	b.Run("a.b", func(b *testing.B) {
		Checksum(100000)
		b.ResetTimer()
		for i := 0; i < b.N; i++ { b.StopTimer(); Checksum(10000); b.StartTimer(); Deep(10) }
	})
	b.ResetTimer()
}
)");
  init("samegrind init .");
  // What a package allocates as it starts moves all later allocations.
  const Result result = after(
      "sed -i 's/rounds\\*10/rounds*12/' lex.go; echo 'var Table = make([]byte, Deep(50000)+100)' "
      ">>lex.go");
  auto counts = instructions_in(result);
  EXPECT_THAT(counts,
              ElementsAre(Key("lex/BenchmarkOuter/a.b"), Key("lex/TestAllocates"),
                          Key("lex/TestParallel"), Key("lex/TestSeed"), Key("lex/TestSmall")))
      << result;
  EXPECT_THAT(read("repo/golden/lex.golden"),
              HasSubstr(fmt::format("TestSeed\n  total: baseline = {} ", counts["lex/TestSeed"])));
  EXPECT_THAT(counts["lex/BenchmarkOuter/a.b"], AllOf(testing::Gt(2000), testing::Lt(20'000)));
  EXPECT_THAT(failures_in(result),
              UnorderedElementsAre("TestSmall at lex.go:6 in example.invalid/lex.Checksum",
                                   "TestParallel at lex.go:6 in example.invalid/lex.Checksum"));
  EXPECT_THAT(failures_in(in_repo("git checkout -q .; sed -i 's/Extra = 0/Extra = 900/' lex.go; "
                                  "samegrind run --format json")),
              ElementsAre(testing::StartsWith("TestAllocates")));
}

TEST_F(Projects, PytestWithAnExtension) {
  write_python_project();
  write("repo/makefile",
        "fast.so: fast.c\n\tgcc -g -O2 -shared -fPIC $$(/usr/bin/python3-config --includes) fast.c "
        "-o fast.so\n");
  write("repo/fast.c", R"(#include <Python.h>
static PyObject* spin(PyObject* self, PyObject* nothing) {
  for (volatile int i = 0; i < 10000; i++) {}
  Py_RETURN_NONE;
}
static PyMethodDef methods[] = {{"spin", spin, METH_NOARGS}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", NULL, -1, methods};
PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
)");
  write("repo/tests/test_fast.py", "import fast\ndef test_spin():\n    fast.spin()\n");
  // The project is installed, so the base would import the checkout's code if nothing were done.
  init(
      "python3 -m venv --without-pip --system-site-packages .venv; echo $PWD/src >$(echo "
      ".venv/lib/*/site-packages)/lex.pth\nsamegrind init -j1 .");
  const Result result = after(
      "sed -i s/10000/12000/ fast.c; sed -i s/:1000/:1200/ src/lex/__init__.py; python3 -m "
      "compileall -q .");
  auto counts = instructions_in(result);
  EXPECT_EQ(counts.size(), 8) << result;
  EXPECT_THAT(counts,
              testing::Contains(Key("pytest/tests/test_lex.py::test_child[tests/test_lex.py]")));
  EXPECT_THAT(in_repo("samegrind report samegrind-out").out,
              HasSubstr("1 edited Python function ran: lex.checksum"));
  EXPECT_LT(counts["pytest/tests/test_lex.py::test_timed"], 1000);
  EXPECT_LT(counts["pytest/tests/test_lex.py::test_imports[a b::c]"], 200'000);
  EXPECT_THAT(result.at("/runs"), Not(HasSubstr(R"("forked":false)")));
  EXPECT_THAT(result.out, Not(HasSubstr("-g")));
  EXPECT_THAT(failures_in(result),
              UnorderedElementsAre(
                  "tests/test_fast.py::test_spin at fast.c:3 in spin",
                  "tests/test_lex.py::test_checksum at src/lex/__init__.py:3 in lex.checksum"));
}

TEST_F(Projects, PytestOfANewPython) {
  const char* folder = std::getenv("SAMEGRIND_NEW_HARNESSES");
  if (folder == nullptr || !is_file(std::string(folder) + "/bin/pytest"))
    GTEST_SKIP() << "scripts/test installs it with micromamba";
  write_python_project();
  write("repo/samegrind.yaml", fmt::format("build: []\nsettings: {{baseline: {{}}}}\nprograms:\n  "
                                           "tests: {{command: [{}/bin/pytest], cases: auto}}\n",
                                           folder));
  const Result result = after(
      "git init -q; git add -A; git commit -qm project; sed -i s/:1000/:1200/ src/lex/__init__.py");
  EXPECT_EQ(instructions_in(result).size(), 7) << result;
  EXPECT_THAT(
      failures_in(result),
      ElementsAre("tests/test_lex.py::test_checksum at src/lex/__init__.py:3 in lex.checksum"));
}

TEST_F(Projects, AFolderThatIsNoneIsNamedAsSuch) {
  write("repo/notes.txt", "");
  EXPECT_THAT(in_repo("samegrind init .").err,
              HasSubstr("no project of CMake, Meson, Cargo, Go or pytest"));
  write("repo/go.mod", "module lex\n");
  write("repo/lex.go", "package lex\nfunc {\n");
  const Result broken = in_repo("samegrind init .");
  EXPECT_THAT(broken.err, AllOf(HasSubstr("does not build"), HasSubstr("lex.go:2")));
  EXPECT_EQ(broken.status, 2);
  EXPECT_FALSE(exists("repo/samegrind.yaml"));
}

}  // namespace
}  // namespace samegrind
