// `samegrind check` and `samegrind init`.
#include <map>

#include "base/escape.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

class Checking : public Sandbox {
 protected:
  void SetUp() override {
    const std::string header =
        "# callgrind format\ncreator: callgrind-3.19.0\nevents: Ir\nsummary: 5\n";
    write("p/sound", header + "fn=f\n1 1\n2 2\nfn=g\n1 4\ntotals: 7\n");
    write("p/deep/split", header + "fn=f\n1 1\nfn=g\n1 4\nfn=f\n2 2\ntotals: 7\n");
    write("p/README", "No profile.\n");
    write("cut", header + "fn=f\n1 1\n");
    write("costless", header + "desc: Trigger: Program termination\ntotals: 0\n");
  }

  [[nodiscard]] Result check(const std::string& arguments) const {
    return shell("samegrind check --format json " + arguments);
  }
};

TEST_F(Checking, TakesFilesFoldersAndStandardInput) {
  const Result result = check("p - <p/sound");
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.at("/profiles/0/path"), "p/deep/split");
  EXPECT_EQ(result.at("/profiles/1/totals"), "[7]");
  EXPECT_EQ(result.at("/profiles/2/events"), "[\"Ir\"]");
  EXPECT_THAT(result.errors(), ElementsAre("contiguity"));
  EXPECT_EQ(result.at("/findings/0/profile_lines"), "[5,9]");
  EXPECT_EQ(must("samegrind check p/sound"),
            "PASS  1 profile: 0 errors, 0 warnings, 0 split functions\n");
  EXPECT_EQ(check("p --check profiler=warn").status, 0);
  EXPECT_EQ(check("p --check profiler=warn --strict").status, 1);
}

TEST_F(Checking, AMalformedProfileIsAFindingAndAnyOtherFileIsBadInput) {
  EXPECT_THAT(check("cut").errors(), ElementsAre("format"));
  EXPECT_EQ(check("costless p/sound").status, 1);
  must("touch threads; cp p/sound threads-01");
  EXPECT_EQ(check("threads*").status, 0);
  must("mkdir empty killed; touch killed/callgrind.out.1; cp p/sound killed");
  for (const char* arguments : {"gone", "p/README", "p/sound gone", "empty", "killed", "-", ""}) {
    EXPECT_EQ(check(arguments).status, 2) << arguments;
  }
}

TEST_F(Checking, TheCorpusHasItsRightAnswers) {
  if (corpus_folder().empty()) GTEST_SKIP() << "SAMEGRIND_CORPUS is not set";
  const std::string command =
      "cd " + shell_words({corpus_folder()}) + "; samegrind check --format json ";
  EXPECT_EQ(shell(command + "faulty").errors(), Strings(43, "contiguity"));
  EXPECT_EQ(shell(command + "fixed options").status, 0);
  const Strings rows = split(read_file(corpus_folder() + "/expected.tsv"), "\n");
  ASSERT_GT(rows.size(), 1);
  for (size_t i = 1; i < rows.size(); ++i) {
    const Strings row = split(rows[i], "\t");
    const Result result = shell(command + row.at(0));
    EXPECT_EQ(result.at("/profiles/0/totals"), "[" + replace_all(row.at(1), " ", ",") + "]")
        << row[0];
    EXPECT_EQ(result.errors(), Strings(std::stoul(row.at(2)), "contiguity")) << row[0];
  }
}

using Init = Sandbox;

TEST_F(Init, WritesASuiteThatWorksAndNeverOverwritesOne) {
  compile("prog", "int main(int argc, char** argv) { return strcmp(argv[1], \"a: ${b}\"); }");
  EXPECT_EQ(shell("samegrind init --level shape -- ./gone").status, 2);
  must(
      "samegrind init --level shape -- ./prog 'a: ${b}'; samegrind run --setting baseline "
      "--update");
  EXPECT_THAT(read("golden/prog.golden"), HasSubstr("function: main"));
  const std::string before = read("samegrind.yaml");
  EXPECT_EQ(shell("samegrind init -- ./prog 'a: ${b}'").status, 2);
  EXPECT_EQ(read("samegrind.yaml"), before);
}

}  // namespace
}  // namespace samegrind
