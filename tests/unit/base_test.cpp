#include "base/escape.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "model/check.h"
#include "model/function_names.h"
#include "support/sandbox.h"

namespace samegrind {
namespace {

TEST(Printable, EscapesControlsAndBrokenUtf8ButKeepsLetters) {
  EXPECT_EQ(printable("a\x1b[2J\nb"), "a\\x1b[2J\\x0ab");
  EXPECT_EQ(printable("gr\xc3\xbc\xc3\x9f \xe2\x82\xac \xf0\x9f\x99\x82"),
            "gr\xc3\xbc\xc3\x9f \xe2\x82\xac \xf0\x9f\x99\x82");
  EXPECT_EQ(printable("\xff\xc3"), "\\xff\\xc3");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");  // A terminal's one-character escape.
  EXPECT_EQ(printable("\xed\xa0\x80"), "\\xed\\xa0\\x80");
}

using ShellWords = Sandbox;

TEST_F(ShellWords, ComeBackFromBashUnchanged) {
  const Strings words = {"plain",        "",     "two words", "it's", "$(touch x)`y`",
                         "a\nb\\'\033c", "\xff*"};
  EXPECT_EQ(must("printf '%s|' " + shell_words(words)), join(words, "|") + "|");
}

TEST(SafeFileName, StaysInsideItsFolderAndKeepsNamesApart) {
  EXPECT_EQ(safe_file_name("no-sse4.2"), "no-sse4.2");
  EXPECT_EQ(safe_file_name("../x"), "=2E.=2Fx");
  EXPECT_NE(safe_file_name("a/b"), safe_file_name("a=2Fb"));
  const std::string long_name(400, 'x');
  EXPECT_EQ(safe_file_name(long_name).size(), 100);
  EXPECT_NE(safe_file_name(long_name), safe_file_name(long_name + "y"));
}

TEST(Phrases, ReadWell) {
  EXPECT_EQ(with_commas(1234567), "1,234,567");
  EXPECT_EQ(with_commas(999), "999");
  EXPECT_EQ(list_of({"a", "b", "c"}), "a, b and c");
  EXPECT_EQ(list_of({"a", "b", "c", "d"}, 2), "a, b and 2 more");
  EXPECT_EQ(percent_change(200, 226), "+13.0%");
  EXPECT_EQ(percent_change(1000000, 999997), "-0.0003%");
  EXPECT_EQ(suggestion("repeat", {"timeout", "repeats"}), "; did you mean \"repeats\"?");
  EXPECT_EQ(suggestion("zzz", {"a", "b"}), "; expected a or b");
}

TEST(FunctionNames, LoseContextAndCloneMarks) {
  EXPECT_EQ(without_context("parse'2'main"), "parse");
  EXPECT_EQ(without_context("f::<'_, T>'2"), "f::<'_, T>");
  EXPECT_EQ(without_context("operator<(A, A)'main"), "operator<(A, A)");
  EXPECT_EQ(without_clone_suffix("parse.constprop.0.isra.0.cold"), "parse");
  EXPECT_EQ(without_clone_suffix("f(int) [clone .part.0] [clone .cold]"), "f(int)");
  EXPECT_EQ(without_clone_suffix("runtime.init.0"), "runtime.init.0");
  EXPECT_EQ(without_clone_suffix("main.partition"), "main.partition");
}

TEST(Levels, AnEarlierSourceBeatsALaterAndACheckBeatsItsGroup) {
  EXPECT_EQ(Policy{}.level_of(Check::determinism), Level::error);
  EXPECT_EQ(Policy{}.level_of(Check::setting), Level::warning);
  EXPECT_EQ(Policy{}.level_of(Check::contiguity), Level::warning);
  const Levels suite = {{"profiler", Level::error}, {"dump-order", Level::off}};
  EXPECT_EQ(Policy{{suite}}.level_of(Check::contiguity), Level::error);
  EXPECT_EQ(Policy{{suite}}.level_of(Check::dump_order), Level::off);
  const Levels command_line = {{"profiler", Level::warning}};
  EXPECT_EQ((Policy{{command_line, suite}}.level_of(Check::dump_order)), Level::warning);
  EXPECT_EQ((Policy{{command_line, suite}, true}.level_of(Check::dump_order)), Level::error);
  EXPECT_EQ((Policy{{suite}, true}.level_of(Check::dump_order)), Level::off);
}

TEST(Lists, GiveTextsAndFirstItems) {
  Strings texts = strings_of(std::vector{1, 2}, [](int n) { return std::to_string(n); });
  for (const char* text : {"2", "", "3"}) add_once(texts, text);
  EXPECT_THAT(texts + Strings{"4"}, ElementsAre("1", "2", "3", "4"));
  EXPECT_EQ(first_few(texts, 2).back(), "2");
  EXPECT_EQ(first_few(texts, 9).size(), 3);
}

}  // namespace
}  // namespace samegrind
