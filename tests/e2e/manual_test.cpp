// The examples of the README and of docs/ are run as they stand, in a copy of tests/examples. One
// that cannot be says why after its language: ```sh title="needs a cluster". One with
// `file="NAME"` there is written to that file first, and one with `may-fail` may find something.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/sandbox.h"

namespace samegrind {
namespace {

struct Example {
  std::string language;
  std::string text;
};

std::string text_of_page(const std::string& page) {
  return read_file(join_path(SAMEGRIND_SOURCE_DIR, page));
}

std::vector<Example> examples_in(const std::string& page) {
  std::vector<Example> examples;
  const std::string text = text_of_page(page);
  bool inside = false;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string line(take_line(rest));
    if (line.starts_with("```")) {
      inside = !inside;
      if (inside) examples.push_back({line.substr(3), ""});
    } else if (inside) {
      examples.back().text += line + "\n";
    }
  }
  return examples;
}

Strings all_pages() {
  Strings pages = {"README.md"};
  for (const std::string folder : {"docs/", "docs/reference/"}) {
    for (const std::string& name : list_folder(join_path(SAMEGRIND_SOURCE_DIR, folder))) {
      if (name.ends_with(".md")) pages.push_back(folder + name);
    }
  }
  return pages;
}

bool is_runnable(const Example& example) {
  return example.language == "sh" || example.language == "console" || example.language == "yaml" ||
         example.language == "cmake" || contains(example.language, " file=");
}

Strings pages_with_examples() {
  Strings pages = all_pages();
  std::erase_if(pages, [](const std::string& page) {
    const std::vector<Example> examples = examples_in(page);
    return std::none_of(examples.begin(), examples.end(), is_runnable);
  });
  return pages;
}

/// What a page takes for granted, besides `./parser`.
std::string preparation_of(const std::string& page) {
  const std::string suite =
      "echo '{settings: {a: {}, b: {}}, repeats: 1, programs: {p: {command: ./parser}}}' "
      ">samegrind.yaml; ";
  const std::string profiles =
      "callgrind() { valgrind -q --tool=callgrind \"$@\"; }; callgrind ./parser input.txt; "
      "callgrind --callgrind-out-file=old.out ./parser input.txt; "
      "callgrind --callgrind-out-file=new.out ./parser parser.c";

  const std::string project =
      R"(printf 'parser: parser.c\n\tgcc -O1 -gdwarf-4 parser.c -o parser\n' >Makefile
git checkout -qb main
git add Makefile parser.c input.txt; git commit -qm first; git tag v1.0
)";
  const std::string other_profiler =
      "mkdir -p valgrind/inst/bin; ln -s \"$(command -v valgrind)\"* valgrind/inst/bin";
  const std::map<std::string, std::string> steps = {
      {"README.md", project + profiles},
      {"docs/tutorial.md", "rm -rf .git *"},
      {"docs/reference/gitlab.md", project + R"(git commit -qm second --allow-empty
echo '{build: make, settings: {a: {}}, repeats: 1, programs: {p: {command: ./parser}}}' >samegrind.yaml)"},
      {"docs/reference/projects.md", R"(echo 'enable_testing()
add_test(NAME words COMMAND app ${CMAKE_SOURCE_DIR}/input.txt)' >>CMakeLists.txt
git checkout -qb main; git add CMakeLists.txt parser.c input.txt; git commit -qm first)"},
      {"docs/reference/regressions.md", project},
      {"docs/reference/profiles.md", profiles},
      {"docs/reference/compare.md", suite + other_profiler},
      {"docs/reference/hunting.md",
       "cp '" SAMEGRIND_SOURCE_DIR "/tests/programs/flaky/'{random_seed.c,work.h} ."},
      {"docs/reference/races.md",
       "cp '" SAMEGRIND_SOURCE_DIR "/tests/programs/races/lost_wakeup_bad.cpp' wakeup.cpp"},
      {"docs/reference/nightly.md", suite},
      {"docs/reference/scale.md", suite},
      {"docs/reference/symbolizer.md", "echo 0x1139 >addresses.txt"}};
  return steps.contains(page) ? steps.at(page) : "";
}

constexpr const char* committer =
    "export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid\n";

class Manual : public Sandbox, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    must(std::string(committer) +
         "git init -q; cp '" SAMEGRIND_SOURCE_DIR
         "'/tests/examples/* .; gcc -O1 -gdwarf-4 parser.c -o parser; " +
         preparation_of(GetParam()));
  }

  /// Unless `may_fail`, only a command that compares or judges the profiler may find something.
  std::string run_commands(const std::string& commands, bool may_fail = false) const {
    return must(fmt::format(
        R"({}set +e; export RUSTUP_HOME=${{RUSTUP_HOME:-$HOME/.rustup}} GOCACHE=$PWD/../go CARGO_HOME=$PWD/../cargo; HOME=$PWD
trap '[[ "$? $BASH_COMMAND" =~ ^1\ samegrind\ (check|diff|hunt{}) ]] || exit 1' ERR
{}true)",
        committer, may_fail ? "|run" : "", commands));
  }

  /// Among commits of which one does not build, and one is slower.
  void bisect(const std::string& recipe) const {
    must(std::string(committer) + R"(change() { sed -i "$1" parser.c; git commit -qam "$2"; }
change '1i // a' harmless; change '1i ?' broken; change 1d mended
change 's/  int words = 0;/& for (volatile int i = 0; i < 999; ++i) {}/' guilty; change '1i // b' later)");
    EXPECT_THAT(run_commands(recipe), HasSubstr(std::string(trim(must("git rev-parse HEAD^"))) +
                                                " is the first bad commit"));
  }

  /// The figures are those of another build, but the verdict must be the one shown.
  void run_session(const std::string& session) const {
    std::string commands;
    const Strings shown = split(session, "\n");
    for (const std::string& line : shown) {
      if (line.starts_with("$ ")) commands += line.substr(2) + "\n";
    }
    const std::string printed = run_commands(commands, shown.back().starts_with("FAIL"));
    const std::string first = *std::find_if(
        shown.begin(), shown.end(), [](const auto& line) { return !line.starts_with("$ "); });
    EXPECT_THAT(printed, HasSubstr(first.substr(0, first.find_first_of("(0123456789"))));
    EXPECT_EQ(split(split(printed, "\n").back(), " ").at(0), split(shown.back(), " ").at(0))
        << printed;
  }

  /// A suite that loads gets as far as the missing profiler.
  void load_suite(const std::string& text) const {
    const std::string program = "programs:\n  p:\n    command: ../build/parser\n    ";
    write("suites/s.yaml", contains(text, "programs:")   ? text
                           : text.starts_with("golden:") ? "golden_dir: g\n" + program + text
                                                         : text + program);
    EXPECT_THAT(
        shell("mkdir -p build; cp parser build; samegrind run suites/s.yaml --valgrind ./none").err,
        HasSubstr("none is not an executable file"))
        << text;
  }

  void read_workflow(const std::string& text) const {
    write("workflow.yml", text);
    const std::string action = must(R"sh(/usr/bin/python3 -c 'import yaml
print(yaml.safe_load(open("workflow.yml"))["jobs"]["profile"]["steps"][-1]["uses"])')sh");
    EXPECT_TRUE(
        is_file(replace_all(split(action, "@")[0], "OWNER/samegrind", SAMEGRIND_SOURCE_DIR) +
                "/action.yml"));
  }

  /// Its one job, as for a commit of the default branch.
  void run_gitlab_job() const {
    const std::string script = must(R"sh(/usr/bin/python3 -c 'import yaml
print(*yaml.safe_load(open(".gitlab-ci.yml"))["samegrind"]["script"], sep="\n")')sh");
    EXPECT_THAT(run_commands(script), HasSubstr("Totals against HEAD^"));
    EXPECT_THAT(read("samegrind-out/report.xml"), HasSubstr("<testcase "));
  }

  void test_with_cmake(const std::string& text) const {
    install(path("prefix"));
    must("mkdir other; cp parser.c input.txt other");
    write("other/CMakeLists.txt", read("CMakeLists.txt") + text);
    write("other/samegrind.yaml",
          "golden_dir: g\nsettings: {a: {}}\nvars: {app: app}\nprograms: {p: {command: '${app}'}}");
    EXPECT_THAT(must(R"(cmake -S other -B other/b -DCMAKE_PREFIX_PATH="$PWD/prefix"
cmake --build other/b --target costs-update; ctest --test-dir other/b)"),
                HasSubstr("0 tests failed out of 2"));
  }
};

TEST_P(Manual, ExamplesWork) {
  for (const auto& [language, text] : examples_in(GetParam())) {
    SCOPED_TRACE(text);
    if (language == "sh") contains(text, "git bisect") ? bisect(text) : void(run_commands(text));
    if (language == "sh may-fail") run_commands(text, true);
    if (contains(language, " file=")) write(split(language, "\"").at(1), text);
    if (contains(language, ".gitlab-ci.yml")) run_gitlab_job();
    if (language == "console") run_session(text);
    if (language == "cmake") test_with_cmake(text);
    if (language == "yaml") text.starts_with("on:") ? read_workflow(text) : load_suite(text);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Page, Manual, testing::ValuesIn(pages_with_examples()), [](const auto& page) {
      return join(split(replace_all(replace_all(page.param, ".md", ""), "docs/", ""), "/-"), "_");
    });

/// As GitHub makes them of headings.
Strings anchors_in(const std::string& page) {
  Strings anchors;
  for (const std::string& line : split(text_of_page(page), "\n")) {
    if (!line.starts_with('#')) continue;
    std::string& anchor = anchors.emplace_back();
    for (const char c : line.substr(line.find(' ') + 1)) {
      if (c == ' ' || c == '-') anchor += '-';
      if (std::isalnum(c) != 0) anchor += static_cast<char>(std::tolower(c));
    }
  }
  return anchors;
}

TEST(ManualLinks, LeadToAFileAndAHeadingAndTheReadmeHasEveryPage) {
  for (const std::string& page : all_pages()) {
    const std::string text = text_of_page(page);
    EXPECT_TRUE(page == "README.md" || contains(text_of_page("README.md"), "(" + page)) << page;
    for (size_t at = text.find("]("); at != std::string::npos; at = text.find("](", at + 2)) {
      const std::string link = text.substr(at + 2, text.find(')', at) - at - 2);
      if (link.starts_with("https://")) continue;
      const size_t mark = link.find('#');
      const std::string target =
          mark == 0 ? page : join_path(parent_folder(page), link.substr(0, mark));
      ASSERT_TRUE(path_exists(join_path(SAMEGRIND_SOURCE_DIR, target))) << page << ": " << link;
      if (mark == std::string::npos) continue;
      EXPECT_THAT(anchors_in(target), testing::Contains(link.substr(mark + 1))) << page;
    }
  }
}

}  // namespace
}  // namespace samegrind
