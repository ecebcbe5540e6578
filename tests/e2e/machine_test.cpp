// A machine that is full, strict or busy, and a samegrind that is killed while it writes.
#include <fmt/format.h>

#include <csignal>

#include "support/sandbox.h"

namespace samegrind {
namespace {

class Machine : public Sandbox {
 protected:
  void SetUp() override {
    compile("prog", "OUTLINE void old(void) { sink++; }\nint main(void) { old(); }");
    suite("golden_dir: g");
  }
  void TearDown() override { EXPECT_THAT(survivors(), IsEmpty()); }

  void change_program() const {
    compile("prog", "OUTLINE void fresh(void) { sink++; }\nint main(void) { fresh(); }");
  }

  [[nodiscard]] bool can_mount() const {
    return shell("unshare -rm mount -t tmpfs none .").status == 0;
  }

  /// The script's mounts are its own, and end with it. `disk` is a file system of 4 MB there, and
  /// `leave N` fills all but so many KB of it.
  [[nodiscard]] Result with_small_disk(const std::string& script) const {
    write("../inner", R"sh(mkdir -p disk; mount -t tmpfs -o size=4m none disk
leave() { rm -f disk/ballast; cat /dev/zero >disk/ballast 2>../full; truncate -s "-$1K" disk/ballast; }
)sh" + script);
    return shell("unshare -rm bash ../inner");
  }

  /// Runs the command until it is no longer killed, one write later each time.
  void kill_at_each_write(const std::string& reset, const std::string& command,
                          const std::function<void()>& inspect) const {
    must("gcc -shared -fPIC -D_GNU_SOURCE -o die.so '" SAMEGRIND_SOURCE_DIR
         "/tests/support/die_at_write.c'");
    for (int moment = 1;; ++moment) {
      SCOPED_TRACE(moment);
      const Result result = shell(
          fmt::format("{}; TMPDIR=$PWD DIE_AT={} LD_PRELOAD=./die.so {}", reset, moment, command));
      inspect();
      if (result.status == 128 + SIGKILL) continue;
      EXPECT_EQ(result.status, 0) << result;
      EXPECT_GT(moment, 5);
      return;
    }
  }
};

TEST_F(Machine, AFullDiskIsNeverTheProgramsFaultAndTheRunCanBeResumed) {
  if (!can_mount()) GTEST_SKIP() << "this user cannot mount a file system";
  const std::string whole = run("--update").at("/runs");
  // From no room for the marker to room for one profile but not for two.
  for (const int room : {0, 4, 12, 40, 200}) {
    const Result result = with_small_disk(fmt::format(R"(leave {}
samegrind run -j1 --out disk/out >first; echo "status $?" >&2
rm disk/ballast; samegrind run --resume --out disk/out --format json)",
                                                      room));
    EXPECT_THAT(result.err, HasSubstr("No space left on device\nstatus 3")) << room;
    EXPECT_EQ(read("first"), "");
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_EQ(as_if_fresh(result.at("/runs")), whole);
  }
}

TEST_F(Machine, AProgramThatFillsTheDiskIsNamedAndItsOutputCleared) {
  if (!can_mount()) GTEST_SKIP() << "this user cannot mount a file system";
  const Result result = with_small_disk(R"(mount -o remount,size=64m disk
samegrind run -j1 --repeats 1 --setting baseline --out disk/out -- yes; echo $?; du -sm disk)");
  EXPECT_THAT(result.out, testing::MatchesRegex("3\n1[67]\tdisk\n"));
  EXPECT_THAT(result.err, AllOf(HasSubstr("No space left"), HasSubstr("yes had printed 6")));
}

TEST_F(Machine, AFullDiskCostsNoGoldenFileReportOrHistory) {
  if (!can_mount()) GTEST_SKIP() << "this user cannot mount a file system";
  must("samegrind run --update; samegrind report --history h.db --report html=r.html; mv g old");
  suite("golden_dir: disk/g");
  change_program();
  const Result result = with_small_disk(R"sh(cp -r old disk/g; cp h.db r.html disk; leave 0
try() { "$@" >printed; echo $?; }
try samegrind run --update
samegrind run >printed
try samegrind report --history disk/h.db
try samegrind report --report html=disk/r.html
TMPDIR=disk try samegrind doctor
samegrind report >disk/text; echo $?
rm disk/text disk/ballast; { diff -r old disk/g; cmp h.db disk/h.db; cmp r.html disk/r.html; } 2>&1; ls disk)sh");
  EXPECT_EQ(result.out, "3\n3\n3\n3\n3\ng\nh.db\nr.html\n") << result;
  const Strings lines = split(result.err, "\n");
  EXPECT_THAT(lines, testing::Each(testing::ContainsRegex("No space left|disk is full")));
  EXPECT_EQ(lines.size(), 5);
}

TEST_F(Machine, AReadOnlyFolderIsNamed) {
  if (!can_mount()) GTEST_SKIP() << "this user cannot mount a file system";
  must("samegrind run --update; samegrind report --history h.db; mv g old");
  suite("golden_dir: disk/g");
  change_program();
  const Result result = with_small_disk(R"(cp -r old disk/g; cp -r samegrind-out disk/out
cp h.db disk; mount -o remount,ro disk
for words in "run --out disk/new" "run --out disk/out" "run --update" "report disk/out" \
  "report disk/out --date 2020-01-01 --history disk/h.db"; do
  samegrind $words >printed; echo $?
done)");
  EXPECT_EQ(result.out, "3\n3\n3\n0\n3\n");
  EXPECT_THAT(split(result.err, "\n"),
              ElementsAre(HasSubstr("disk/new: cannot create: Read-only file system"),
                          AllOf(HasSubstr("disk/out"), HasSubstr("Read-only file system")),
                          HasSubstr("prog.golden: cannot write: Read-only file system"),
                          AllOf(HasSubstr("disk/h.db"), HasSubstr("readonly"))));
}

TEST_F(Machine, TheDefaultNumberOfJobsFollowsAContainersQuota) {
  if (!can_mount()) GTEST_SKIP() << "this user cannot mount a file system";
  // As a container sees it, with version 2 of control groups mounted in either place.
  const Result result = with_small_disk(R"(mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup
mkdir cpu; echo '50000 100000' | tee cpu.max >cpu/cpu.max; samegrind doctor --format json)");
  EXPECT_EQ(result.at("/jobs"), "1");
}

TEST_F(Machine, AClosedPipeLosesNoResults) {
  must("samegrind run --update");
  const std::string profile = " samegrind-out/runs/prog/baseline/0/callgrind.out";
  for (const std::string& words :
       Strings{"run", "report", "check" + profile, "normalize" + profile,
               fmt::format("diff{0}{0}", profile), "symbolize -e prog 0x1", "--help"}) {
    // The reader has gone before samegrind starts. Without a descriptor, a file might get its
    // number.
    for (const char* closed : {">&3", ">&-"}) {
      const Result result =
          shell(fmt::format("exec 3> >(:); wait $!; samegrind {} {}", words, closed));
      EXPECT_EQ(result.status, 3) << words << closed;
      EXPECT_THAT(result.err, HasSubstr("cannot write to standard output")) << words << closed;
    }
  }
  EXPECT_EQ(shell("samegrind run --resume <&- 2>&-").status, 0);
  EXPECT_THAT(run("--resume").err, HasSubstr("2 of 2 runs kept"));
}

TEST_F(Machine, FewOpenFilesAreEnoughAndFewerAreRefused) {
  suite("repeats: 12");
  const Result enough = shell("ulimit -n 32; samegrind run -j 64 --format json");
  EXPECT_EQ(enough.status, 0) << enough;
  EXPECT_EQ(enough.count("/runs"), 12);
  const Result fewer = shell("ulimit -n 16; samegrind run");
  EXPECT_EQ(fewer.status, 3);
  EXPECT_THAT(fewer.err, HasSubstr("the limit on open files is 16"));
  EXPECT_EQ(read("samegrind-out/report.json"), enough.out);
}

TEST_F(Machine, ASecondRunLeavesTheFirstItsFolder) {
  compile("prog", R"(int main(void) {
  char byte;
  return write(open("ready", O_WRONLY), "\n", 1) != read(open("go", O_RDONLY), &byte, 1);
})");
  suite("repeats: 1");
  const Result result = shell(R"(mkfifo ready go; samegrind run --format json & read <ready
for more in "" --resume; do samegrind run $more; echo "status $?" >&2; done
echo >go; wait $!)");
  const std::string refusal =
      "samegrind: samegrind-out: another samegrind is writing there; choose another --out\n"
      "status 3\n";
  EXPECT_EQ(result.err, refusal + refusal);
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(must("samegrind report --format json"), result.out);
}

TEST_F(Machine, ABinaryThatIsReplacedMeanwhileIsNoFlakeAndIsNotRecorded) {
  must("mv prog next");
  compile("prog", R"(int main(void) { return rename("next", "prog"); })");
  const Result result = run("-j1 --update");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, AllOf(HasSubstr("prog"), HasSubstr("changed")));
  EXPECT_FALSE(exists("g/prog.golden"));
  EXPECT_EQ(run("--update --resume").status, 0);
  EXPECT_THAT(read("g/prog.golden"), HasSubstr("function: old"));
}

TEST_F(Machine, NorIsALibraryOrTheProgramBehindAWrapper) {
  write("f.c", "int f(void) { return N; }");
  write("wrapper", "#!/bin/sh\nexec ./swap first.so libf.so\n");
  const std::string reset = "gcc -shared f.c -DN=1 -o libf.so; gcc -shared f.c -DN=2 -o first.so; ";
  must(reset + "chmod +x wrapper");
  compile("swap",
          "int f(void);\nint main(int argc, char** argv) { f(); rename(argv[1], argv[2]); }",
          "gcc -Wl,--no-as-needed -L. -lf -Wl,-rpath,$PWD");
  write("samegrind.yaml", R"(settings: {a: {}}
programs:
  own: {command: ./wrapper, own: [./libf.so]}
  first: {command: ./swap absent absent}
  later: {command: ./swap first.so libf.so})");
  for (const char* programs : {"--program own", "--program first --program later"}) {
    must(reset);
    const Result result = run(std::string("-j1 ") + programs);
    EXPECT_EQ(result.status, 3) << programs;
    EXPECT_THAT(result.err, HasSubstr("libf.so changed while it was in use"));
  }
}

TEST_F(Machine, ALimitOnTheSizeOfFilesIsNamed) {
  const Result result = shell("ulimit -f 50; samegrind run");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("cut short by the limit of 51,200 bytes"));
}

TEST_F(Machine, KillingAnUpdateAtAnyWriteLeavesEachFileWhole) {
  must("samegrind run --update --report html=r.html; mv g old; mv r.html old.html");
  change_program();
  const std::string command = "samegrind run -j1 --resume --update --report html=r.html";
  const std::string reset = "rm -rf g; cp -r old g; cp old.html r.html";
  must(command + "; " + reset + "; " + command +
       "; mv g new; cp r.html new.html; cp samegrind-out/report.json .");
  kill_at_each_write(reset, command, [&] {
    EXPECT_THAT(read("g/prog.golden"),
                testing::AnyOf(read("old/prog.golden"), read("new/prog.golden")));
    EXPECT_TRUE(read("r.html") == read("old.html") || read("r.html") == read("new.html"));
    if (exists("samegrind-out/report.json")) {
      EXPECT_EQ(read("samegrind-out/report.json"), read("report.json"));
    }
  });
  // No crash has cost a finished run.
  EXPECT_EQ(read("../err"), "samegrind: resuming: 2 of 2 runs kept\n");
}

TEST_F(Machine, KillingTheRecordingOfANightLeavesAllOfItOrNone) {
  const std::string command = "samegrind report --history h.db --date 2020-01-02";
  const std::string dump = "sqlite3 h.db 'PRAGMA integrity_check' .dump";
  must("samegrind run --update; samegrind report --history h.db --date 2020-01-01; cp h.db old.db");
  const std::string before = must(dump);
  const std::string after = must(command + " >printed; " + dump);
  ASSERT_NE(before, after);
  kill_at_each_write("rm h.db*; cp old.db h.db", command,
                     [&] { EXPECT_THAT(must(dump), testing::AnyOf(before, after)); });
}

}  // namespace
}  // namespace samegrind
