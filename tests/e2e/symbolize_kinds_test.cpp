// `symbolize` on every kind of binary, against llvm-symbolizer-19.
#include <fmt/format.h>

#include "base/escape.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

struct Kind {
  const char* name;
  /// Makes `prog` from $S, the two C++ sources; and `oracle`, if LLVM should read another file.
  const char* build;
};

std::ostream& operator<<(std::ostream& stream, const Kind& kind) { return stream << kind.name; }

class Binaries : public Sandbox {
 protected:
  void build(const std::string& script) const {
    must(fmt::format("cp {}/tests/programs/symbols/* .; S='first.cpp second.cpp'\n{}",
                     shell_words({SAMEGRIND_SOURCE_DIR}), script));
  }

  void expect_agreement(const std::string& arguments) const {
    const Result result = shell(fmt::format("python3 {}/tests/support/compare_symbolizers.py {}",
                                            shell_words({SAMEGRIND_SOURCE_DIR}), arguments));
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.err, Not(HasSubstr("samegrind:")));
    const Strings counts = split(split(result.out, "\n").back(), " ");
    EXPECT_GT(std::stoul(counts.at(1)), 1000) << "addresses with lines";
    EXPECT_GT(std::stoul(counts.at(2)), 500) << "addresses with inlined calls";
    EXPECT_EQ(counts.at(3), "0") << result;
  }
};

class Kinds : public Binaries, public testing::WithParamInterface<Kind> {};

TEST_P(Kinds, AgreeWithLlvm) {
  build(GetParam().build);
  expect_agreement(exists("oracle") ? "prog oracle" : "prog");
}

INSTANTIATE_TEST_SUITE_P(
    Symbolize, Kinds,
    testing::Values(
        Kind{"Gcc5", "g++ -O2 -gdwarf-5 $S -o prog"},
        Kind{"Gcc4NoPie", "g++ -O2 -gdwarf-4 -no-pie $S -o prog"},
        Kind{"Gcc64BitDwarf", "g++ -O2 -g -gdwarf64 -gno-as-loc-support $S -o prog"},
        Kind{"Clang5", "clang++ -O2 -gdwarf-5 $S -o prog"},
        Kind{"Clang4NoPie", "clang++ -O2 -gdwarf-4 -no-pie $S -o prog"},
        Kind{"GccLto", "g++ -O2 -g -flto $S -o prog"},
        Kind{"ClangLto", "clang++ -O2 -g -flto -fuse-ld=lld $S -o prog"},
        Kind{"Mixed",
             "g++ -O2 -gdwarf-4 -c first.cpp; clang++ -O2 -gdwarf-5 -c second.cpp; g++ first.o "
             "second.o -o prog"},
        Kind{"Zlib", "g++ -O2 -g -gz=zlib $S -o prog"},
        Kind{"ZlibGnu",
             "g++ -O2 -g $S -o oracle; objcopy --compress-debug-sections=zlib-gnu oracle prog"},
        Kind{"Zstd", "g++ -O2 -g $S -o oracle; objcopy --compress-debug-sections=zstd oracle prog"},
        Kind{"DebugLink",
             "g++ -O2 -g -Wl,--build-id=none $S -o oracle; mkdir .debug; objcopy --only-keep-debug "
             "oracle .debug/d\n"
             "objcopy --strip-all --add-gnu-debuglink=.debug/d oracle prog"},
        Kind{"Dwz",
             "g++ -O2 -g $S -o oracle; cp oracle prog; cp oracle twin; dwz -m shared prog twin\n"
             "objcopy --compress-debug-sections prog; objcopy --compress-debug-sections shared"},
        Kind{"Dwz5",
             "g++ -O2 -g $S -o oracle; cp oracle prog; cp oracle twin; dwz -5 -m shared prog twin"},
        Kind{"DwoGcc5", "g++ -O2 -g $S -o oracle; g++ -O2 -g -gsplit-dwarf $S -o prog"},
        Kind{"DwoGcc4",
             "g++ -O2 -gdwarf-4 $S -o oracle; g++ -O2 -gdwarf-4 -gsplit-dwarf $S -o prog"},
        Kind{"DwoClang", "clang++ -O2 -g -gsplit-dwarf -c $S; clang++ first.o second.o -o prog"},
        Kind{"DwoZlibRelative",
             "g++ -O2 -g -gz -gsplit-dwarf -fdebug-prefix-map=$PWD=. $S -o prog"},
        Kind{"Rust", "rustc -O -g words.rs -o prog"}),
    testing::PrintToStringParamName());

TEST_F(Binaries, TheSystemsLibcAgreesWithLlvmThroughItsBuildId) {
  const std::string id =
      must("readelf -n $(gcc -print-file-name=libc.so.6) | awk '/Build ID/ { printf \"%s\", $3 }'");
  expect_agreement(
      fmt::format("$(gcc -print-file-name=libc.so.6) /usr/lib/debug/.build-id/{}/{}.debug",
                  id.substr(0, 2), id.substr(2)));
}

/// `answers FILE SYMBOL` prints the answers for each byte of the symbol, without their addresses.
constexpr const char* answers = R"(answers() {
  [[ -e $1.symbols ]] || nm -S "$1" >"$1.symbols"
  read -r start size < <(awk -v name="$2" '$4 == name { print $1, $2 }' "$1.symbols")
  for ((i = 0; i < 0x$size; ++i)); do printf '%x\n' $((0x$start + i)); done | samegrind symbolize -e "$1" | grep -v ^0x
}
)";

TEST_F(Binaries, DiscardedCodeDoesNotCoverLiveCode) {
  build("g++ -O2 -g -ffunction-sections -c $S; g++ first.o second.o -o oracle");
  expect_agreement("oracle");
  for (const char* linker : {"bfd", "gold", "lld"}) {
    const std::string compared = must(fmt::format(R"({}
rm -f prog.symbols; g++ -fuse-ld={} -Wl,--gc-sections first.o second.o -o prog
if nm prog | grep unused; then exit 1; fi
for name in $(nm -S prog | awk 'NF == 4 && $3 ~ /[TtW]/ {{ print $4 }}'); do
  answers prog $name >ours; answers oracle $name | cmp ours -; echo $name
done)",
                                                  answers, linker));
    EXPECT_THAT(compared, AllOf(HasSubstr("main\n"), HasSubstr("perimeter"))) << linker;
  }
}

TEST_F(Binaries, FoldedFunctionsKeepTheirNamesAndTheirOwnFiles) {
  write("a.c",
        "__attribute__((noinline)) static int twin(int n) { return n * 37 + 5; }\n"
        "int left(int n) { return n * 37 + 5; }\nint (*use_a)(int) = twin;\nint main(void) {}");
  write("b.c",
        "\n\n\n__attribute__((noinline)) static int twin(int n) { return n * 37 + 5; }\n"
        "int right(int n) { return n * 37 + 5; }\nint (*use_b)(int) = twin;");
  for (const char* toolchain :
       {"gcc -fno-ipa-icf -fuse-ld=gold", "gcc -fno-ipa-icf -fuse-ld=lld", "clang -fuse-ld=lld"}) {
    must(
        fmt::format("{0} -O2 -g -ffunction-sections a.c b.c -o oracle; {0} -O2 -g "
                    "-ffunction-sections -Wl,--icf=all a.c b.c -o prog",
                    toolchain));
    const Result result = shell(
        "samegrind symbolize --format json -e prog $(nm prog | awk '$3 == \"right\" { print $1 "
        "}')");
    Strings aliases;
    for (size_t i = 0; i < result.count("/aliases"); ++i) {
      const auto field = [&](const char* key) {
        return result.at(fmt::format("/aliases/{}/{}", i, key));
      };
      aliases.push_back(
          fmt::format("{} {}:{}", field("function"), file_name(field("file")), field("line")));
    }
    EXPECT_THAT(aliases, testing::UnorderedElementsAre("left a.c:2", "twin a.c:1", "twin b.c:4",
                                                       "right b.c:5"))
        << toolchain;
    // Whichever is the primary, all of its answers are those of that function before folding.
    EXPECT_EQ(must(fmt::format("{} answers prog right", answers)),
              must(fmt::format("{} answers oracle {}", answers, result.at("/frames/0/function"))))
        << toolchain;
  }
}

}  // namespace
}  // namespace samegrind
