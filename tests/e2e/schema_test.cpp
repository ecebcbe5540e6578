// The JSON Schema for editors says what the loader says.
#include <fmt/format.h>

#include "base/escape.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

class Schema : public Sandbox {
 protected:
  static constexpr const char* schema = SAMEGRIND_SOURCE_DIR "/schemas/suite.schema.json";

  [[nodiscard]] Strings verdicts(const std::string& files) const {
    // The distribution's Python has the modules; one from a version manager may not.
    return split(must(shell_words({"/usr/bin/python3",
                                   SAMEGRIND_SOURCE_DIR "/tests/support/validate.py", schema}) +
                      " " + files),
                 "\n");
  }

  /// A suite that loads gets as far as the missing profiler.
  [[nodiscard]] Result load(const std::string& text) const {
    write("s.yaml", text);
    return shell("samegrind run s.yaml --valgrind ./none");
  }
};

TEST_F(Schema, IsWhatTheTablesOfKeysGive) {
  must(shell_words({SAMEGRIND_BUILD_DIR "/src/samegrind-pages", "--schema", "fresh.json"}));
  EXPECT_TRUE(read("fresh.json") == read_file(schema))
      << "schemas/suite.schema.json is out of date. Renew it with: cmake "
         "--build " SAMEGRIND_BUILD_DIR " --target schema";
}

TEST_F(Schema, AcceptsOurSuitesAndTheStarter) {
  must("samegrind init -- true");
  const Strings found =
      verdicts("samegrind.yaml " + shell_words({SAMEGRIND_SOURCE_DIR}) + "/configs/*.yaml");
  EXPECT_GE(found.size(), 2);
  EXPECT_THAT(found, testing::Each("valid"));
}

TEST_F(Schema, AgreesWithTheLoader) {
  const Strings right = {"x-base: &a {timeout: 90}|<<: *a",
                         "timeout: 2m|",
                         "|timeout: 1.5 s",
                         "profiler: valgrind|",
                         "profiler: {args: --cache-sim=yes}|",
                         "settings: auto|",
                         "settings: {a: , b: {hwcaps: '-AVX2,-FMA'}}|",
                         "checks: {profiler: off, golden: warn}|",
                         "|env: {A: 010, B: }",
                         "|golden: cost",
                         "|compare_output: false",
                         "|golden: {level: cost, tolerance: 2%, functions: main}",
                         "|own: [a, b], exit_code: 3, threads: calls"};
  const Strings wrong = {"repeat: 2|",
                         "repeats: 0|",
                         "version: 2|",
                         "timeout: soon|",
                         "timeout: 0.0s|",
                         "settings: {}|",
                         "settings: {a: {hwcaps: [-avx2]}}|",
                         "checks: {goldn: warn}|",
                         "checks: {golden: loud}|",
                         "|exit_code: 256",
                         "|golden: costs",
                         "|golden: {level: cost, tolerance: much}",
                         "|env: [a]",
                         "|threads: 2",
                         "|comand: x"};
  for (const Strings* cases : {&right, &wrong}) {
    std::string files;
    for (const std::string& both : *cases) {
      const size_t bar = both.find('|');
      const std::string text = fmt::format("{}\nprograms: {{p: {{command: /bin/true, {}}}}}\n",
                                           both.substr(0, bar), both.substr(bar + 1));
      EXPECT_EQ(load(text).status, cases == &right ? 3 : 2) << both;
      const std::string name = std::to_string(files.size());
      write(name, text);
      files += name + " ";
    }
    EXPECT_EQ(verdicts(files), Strings(cases->size(), cases == &right ? "valid" : "invalid"));
  }
}

TEST_F(Schema, HasEveryKeyOfTheLoader) {
  const Result document{.out = read_file(schema)};
  for (const auto& [text, pointer] :
       {std::pair("zzzzzzzz: 1", "/properties/"),
        {"programs: {p: {zzzzzzzz: 1}}", "/definitions/program/properties/"},
        {"discover: {zzzzzzzz: 1}", "/properties/discover/properties/"},
        {"settings: {s: {zzzzzzzz: 1}}", "/definitions/setting/properties/"}}) {
    const std::string message = replace_all(load(text).err, " or ", " ");
    const Strings keys = split(message.substr(message.find("expected ") + 9), ", \n");
    EXPECT_EQ(document.count(std::string(pointer, std::string_view(pointer).size() - 1)),
              keys.size())
        << message;
    for (const std::string& key : keys) EXPECT_NE(document.at(pointer + key), "(none)") << key;
  }
}

}  // namespace
}  // namespace samegrind
