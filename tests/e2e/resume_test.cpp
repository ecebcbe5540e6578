// `run --resume`, and what `keep` leaves on the disk.
#include <fmt/format.h>

#include "support/sandbox.h"

namespace samegrind {
namespace {

class Resume : public Sandbox {
 protected:
  /// The profiler logs each run, and hangs in the one that the file `hang` names.
  void SetUp() override {
    write("profiler", R"sh(#!/bin/sh
run=$(echo "$*" | tr -s / | sed -n 's|.*/runs/\(.*\)/callgrind.raw.*|\1|p')
[ -z "$run" ] || echo "$run" >>started
if [ -n "$run" ] && grep -qsx "$run" hang; then echo $$ >pid; mv pid hung; exec sleep 600; fi
exec valgrind "$@"
)sh");
    must("chmod +x profiler");
    compile("one", "int main(void) { return 0; }");
    compile("two", "int main(void) { return 0; }");
  }

  void programs(const std::string& top, const std::string& second = "") const {
    write("samegrind.yaml",
          fmt::format("profiler: ./profiler\nsettings: {{s: {{}}}}\n{}\nprograms:\n  one: "
                      "{{command: [./one]}}\n  two: {{command: [./two, --in=input], {}}}\n",
                      top, second));
  }

  /// Kills samegrind once `finished` runs are recorded and the next one hangs.
  void crash_in(const std::string& hanging, int finished) const {
    write("hang", hanging);
    must(fmt::format(R"(samegrind run -j1 &
until [[ -e hung && $(grep -c '^[0-9a-f]* run ' samegrind-out/samegrind-journal) == {} ]]; do sleep 0.05; done
kill -KILL $!; wait $! || true
while grep -qs '^State:.[^Z]' /proc/$(<hung)/status; do sleep 0.05; done
rm hang hung started)",
                     finished));
  }

  /// The runs that `--resume` does again.
  [[nodiscard]] Strings redone() const {
    return split(must("rm -f started; touch started; samegrind run --resume >/dev/null || [[ $? == "
                      "1 ]]; sort started"),
                 "\n");
  }
};

TEST_F(Resume, SeesANewToolInValgrindsBuildTree) {
  programs("repeats: 1");
  must(
      R"sh(lib=$(dirname "$(valgrind -q --tool=none printenv LD_PRELOAD | tr : '\n' | grep vgpreload_core)")
mkdir coregrind callgrind in_place; cp "$lib"/vgpreload_core-* coregrind; cp "$lib"/callgrind-* callgrind
ln -s "$PWD"/{coregrind,callgrind}/* in_place
sed -i "s|^exec valgrind|VALGRIND_LIB=$PWD/in_place &|" profiler; samegrind run)sh");
  EXPECT_THAT(redone(), IsEmpty());
  must("for tool in callgrind/*; do echo >>$tool; done");
  EXPECT_THAT(redone(), ElementsAre("one/s/0", "two/s/0"));
}

TEST_F(Resume, SeesAHelperThatHasAppearedWhateverItsFolderIsCalled) {
  compile("prog", R"(int main(void) { execl("debug/helper", "helper", (char*)0); })");
  suite();
  EXPECT_EQ(run().status, 0);
  must("mkdir debug; cp /bin/false debug/helper; chmod -x debug/helper");
  EXPECT_EQ(run("--resume").status, 0);
  must("chmod +x debug/helper");
  EXPECT_THAT(run("--resume").errors(), testing::Contains("run"));
}

TEST_F(Resume, KeepsEveryFinishedRunAfterACrash) {
  programs("");
  const Result whole = run();
  crash_in("two/s/1", 3);
  // As if the crash had come in the middle of a line.
  must("printf '0123 run {\"summ' >>samegrind-out/samegrind-journal");
  EXPECT_THAT(redone(), ElementsAre("two/s/1"));
  EXPECT_EQ(as_if_fresh(read("samegrind-out/report.json")), whole.out);
  EXPECT_THAT(run("--resume").err, HasSubstr("4 of 4 runs"));
}

TEST_F(Resume, RemembersAFlakeWhoseProfilesAreGone) {
  compile("one", "int main(void) { for (long n = run_number(); n > 0; --n) sink++; }");
  programs("keep: none");
  const Result first = run("-j1");
  ASSERT_THAT(first.found("determinism", "function"), ElementsAre("main"));
  EXPECT_FALSE(exists("samegrind-out/runs"));
  EXPECT_THAT(redone(), IsEmpty());
  EXPECT_EQ(as_if_fresh(read("samegrind-out/report.json")), first.out);
  EXPECT_THAT(shell("samegrind report").out,
              AllOf(Not(HasSubstr("0 profiles")), Not(HasSubstr("callgrind.out"))));
  EXPECT_THAT(run("--resume --repeats 3").err, HasSubstr("what had failed in one is judged anew"));
}

using Keeping = Resume;

TEST_F(Keeping, FailingLeavesWhatAFailureNamesAndCompressesIt) {
  compile("one", "int main(void) { if (run_number() == 3) sink++; }");
  programs("repeats: 4");
  const Result result = run("-j1 --keep failing --compress");
  EXPECT_EQ(must("cd samegrind-out/runs; find . -name 'callgrind*' -o -type d -empty | sort"),
            "./one/s/0/callgrind.out.gz\n./one/s/2/callgrind.out.gz\n");
  EXPECT_THAT(result.found("determinism", "profile"), ElementsAre("runs/one/s/2/callgrind.out.gz"));
  EXPECT_EQ(result.at("/runs/1/profiles"), "[]");
  EXPECT_EQ(result.count("/runs"), 8);
  EXPECT_THAT(shell("cd samegrind-out/runs/one/s; samegrind diff {0,2}/callgrind.out.gz").out,
              HasSubstr("main"));
  EXPECT_THAT(run("--keep some").err, HasSubstr("--keep"));
}

}  // namespace
}  // namespace samegrind
