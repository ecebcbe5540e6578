// samegrind as it is installed, away from its build tree.
#include <fmt/format.h>
#include <unistd.h>

#include "support/sandbox.h"

namespace samegrind {
namespace {

class Installed : public Sandbox {
 protected:
  /// What bash offers for the last of the words, one a line.
  [[nodiscard]] Strings offered(const std::string& words) const {
    return split(must(fmt::format(R"(source usr/share/bash-completion/completions/samegrind
COMP_WORDS=(samegrind {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
_samegrind || true; printf '%s\n' "${{COMPREPLY[@]}}")",
                                  words)),
                 "\n");
  }
};

TEST_F(Installed, ThePackageRunsAndHuntsForAUserWhoIsNotRoot) {
  must("cpack --config '" SAMEGRIND_BUILD_DIR "/CPackConfig.cmake' -B package");
  const std::string depends = must("dpkg-deb --field package/*.deb Depends");
  EXPECT_THAT(depends, HasSubstr("valgrind"));
  // Every library that the program names itself.
  for (const std::string& owner : split(must(R"sh(dpkg-deb -x package/*.deb .
for name in $(readelf -d usr/bin/samegrind | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p'); do
  dpkg -S "*-linux-gnu/$name" | sed -n '1s/:.*//p'
done)sh"),
                                        "\n"))
    EXPECT_THAT(depends, HasSubstr(owner + " (>= "));

  compile("prog", R"(#include <time.h>
OUTLINE void decide(long now) { for (long n = now % 7; n > 0; --n) sink++; }
int main(int argc, char** argv) { decide(argc > 1 ? time(0) : 3); })");
  must("chmod 755 ..; chmod 777 .; mkdir -m 555 closed");
  const std::string as_user =
      std::string(geteuid() == 0 ? "setpriv --reuid=65534 --regid=65534 --clear-groups " : "") +
      "usr/bin/samegrind ";
  const Result gate = shell(as_user + "run --setting no-erms --format json -- ./prog");
  EXPECT_EQ(gate.status, 0) << gate;
  EXPECT_EQ(gate.at("/settings/0/effect"), "effective");
  const Result hunt = shell(as_user + "hunt --vary time --format json -- ./prog x");
  EXPECT_EQ(hunt.at("/causes/0/source"), "time") << hunt;
  EXPECT_EQ(hunt.at("/causes/0/function"), "decide");
  const Result denied = shell(as_user + "run --setting baseline --out closed -- ./prog");
  EXPECT_EQ(denied.status, 3);
  EXPECT_THAT(denied.err, AllOf(HasSubstr("closed"), HasSubstr("Permission denied")));
}

TEST_F(Installed, TheManualPageHasEveryCommandAndOptionOfTheHelp) {
  install(path("usr"));
  const Result page =
      shell("LC_ALL=C groff -ww -man -Tascii -P-cbou -rLL=300n usr/share/man/man1/samegrind.1");
  EXPECT_EQ(page.err, "");
  EXPECT_THAT(page.out, HasSubstr("samegrind symbolize [OPTIONS] -e BINARY [ADDR...]\n"));
  const Strings commands =
      split(must(R"(samegrind --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')"), "\n");
  EXPECT_EQ(commands.size(), 11);
  for (const std::string& command : commands) {
    const size_t start = page.out.find("\n   samegrind " + command);
    ASSERT_NE(start, std::string::npos) << command;
    const std::string section =
        page.out.substr(start, page.out.find("\n   samegrind ", start + 1) - start);
    const Strings completed = offered(command + " --");
    for (const std::string& option :
         split(must("samegrind " + command + " --help | grep -oP '^  (-.,)?\\K--[a-z-]+'"), "\n")) {
      EXPECT_THAT(completed, testing::Contains(option)) << command;
      EXPECT_THAT(option == "--help" ? page.out : section, HasSubstr(option)) << command;
    }
  }
}

TEST_F(Installed, BashCompletesCommandsOptionsAndTheirValues) {
  install(path("usr"));
  EXPECT_THAT(offered("h"), ElementsAre("hunt"));
  EXPECT_THAT(offered("run --re"), ElementsAre("--report", "--repeats", "--resume"));
  EXPECT_THAT(offered("run --format j"), ElementsAre("json", "junit"));
  EXPECT_THAT(offered("hunt --format j"), ElementsAre("json"));
  EXPECT_THAT(offered("run --format = s"), ElementsAre("sarif"));
  EXPECT_THAT(offered("run --keep f"), ElementsAre("failing"));
  EXPECT_THAT(offered("run --check det"),
              ElementsAre("determinism=error", "determinism=warn", "determinism=off"));
  EXPECT_THAT(offered("run --check golden = w"), ElementsAre("warn"));
  EXPECT_THAT(offered("hunt --vary heap-l"), ElementsAre("heap-layout"));
  EXPECT_THAT(offered("hunt --vary time,pi"), ElementsAre("time,pid"));
  EXPECT_THAT(offered("run -- ./prog --re"), IsEmpty());
}

TEST_F(Installed, ZshCompletesThemToo) {
  install(path("usr"));
  // Completion needs a terminal. The shell in it prints what each line has become.
  write("drive.zsh", R"(zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell 'fpath=($PWD/usr/share/zsh/site-functions $fpath); autoload compinit; compinit -uD'
zpty -w shell 'samegrind() { print -r -- "$*" >>lines }'
for line in 'hu' 'run --resu' 'run --format sa' 'check --check conti' 'run drive.z'; do
  zpty -w shell "samegrind $line"$'\t'
done
zpty -w shell exit
zpty -r shell >screen)");
  must("TERM=dumb zsh -f drive.zsh");
  EXPECT_EQ(read("lines"),
            "hunt\nrun --resume\nrun --format sarif\ncheck --check contiguity=\nrun drive.zsh\n");
}

}  // namespace
}  // namespace samegrind
