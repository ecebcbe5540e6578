// The HTML pages, as a reader uses them in a real browser.
#include <fmt/format.h>

#include "model/function_names.h"
#include "report/formats.h"
#include "report/nightly.h"
#include "report/text.h"
#include "support/sandbox.h"
#include "tools/hunt/result.h"

namespace samegrind {
namespace {

const std::string long_name =
    "void lib::fill<std::vector<int, std::allocator<int> > >(int, char const*)";

Growth growth_to(const std::string& metric, Amount after) {
  const Amount half = (after - 1000) / 2;
  return {.metric = metric,
          .total = {1000, after},
          .limit = {usual_growth},
          .has_baseline_lines = true,
          .grown_lines = {{.place = {{long_name, {"a.c", 7}}},
                           .growth = after - 1000,
                           .calls = {{"callee_of_" + metric, {"a.c", 7}, {1, 2}, {1, 2}}},
                           .lines_around = {{0, {{"", 7}}, {1000, after}}}}},
          .flames = {{"all", 0, {1000, after}},
                     {"main", 1, {1000, after}},
                     {long_name, 2, {500, 500 + half}},
                     {"other", 2, {500, 500 + half}}}};
}

void add_total(Report& report, const std::string& name, const std::string& setting, uint64_t after,
               Level level) {
  Total& total = report.matrix.value().totals.emplace_back(Total{"p", name, setting});
  for (const std::string metric : {"instructions", "allocations"}) {
    total.metrics[metric] = after;
    total.baseline[metric] = 1000;
    total.limits[metric] = {usual_growth};
    if (level == Level::off) continue;
    Finding finding{.check = Check::regression,
                    .message = fmt::format("{} grew to {}.", metric, after),
                    .level = level,
                    .waiver = level == Level::waived ? "it checks more" : "",
                    .program = "p",
                    .setting = setting,
                    .reproduce = "run --setting " + setting,
                    .metric = metric,
                    .measurement = name,
                    .trailer = level == Level::error ? "Samegrind-Accept: p/" + name : ""};
    finding.explain(growth_to(metric, after));
    report.findings.push_back(finding);
  }
}

Report gate_report() {
  Report report;
  report.matrix = {.profiler = "valgrind-3",
                   .programs = {"p"},
                   .settings = {{{"a"}}, {{"b"}}},
                   .repeats = 1,
                   .project = "shop",
                   .commit = "0123456789abcdef"};
  for (uint64_t line = 1; line < 12; ++line) report.sources.lines[{"a.c", line}] = "fill(all);";
  add_total(report, "huge", "a", 900'000, Level::error);
  add_total(report, "huge", "b", 1500, Level::error);
  add_total(report, "meant", "a", 1200, Level::waived);
  add_total(report, "slight", "a", 1010, Level::off);
  return report;
}

class Pages : public Sandbox {
 protected:
  /// What the script says with `say`, a line for each time. It may use `await`.
  [[nodiscard]] Strings said_in(const std::string& page, const std::string& script,
                                const std::string& address = "") const {
    write("page.html", replace_all(page, "</body>",
                                   R"(<pre id="said"></pre><script>
const said = document.getElementById("said"), say = (...words) => said.append(words.join(" ") + "\n");
const $ = selector => document.querySelector(selector), all = selector => [...document.querySelectorAll(selector)];
const shown = selector => all(selector).filter(node => node.checkVisibility());
const press = (node, ...keys) => keys.forEach(key => node.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true})));
const type = text => { $("#search").value = text; $("#search").dispatchEvent(new Event("input")); };
const back = () => new Promise(done => { addEventListener("popstate", done, {once: true}); history.back(); });
(async () => {)" + script +
                                       "})().catch(say).then(() => "
                                       "document.body.replaceChildren(said));</script></body>"));
    const std::string dom = must(
        "HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
        "--no-first-run "
        "--window-size=375,700 --virtual-time-budget=9000 --user-data-dir=browser --dump-dom "
        "\"file://$PWD/page.html" +
        address + "\"");
    const size_t start = dom.rfind("<pre id=\"said\">") + 15;
    return split(replace_all(dom.substr(start, dom.find("</pre>", start) - start), "&gt;", ">"),
                 "\n");
  }
};

TEST_F(Pages, ACellHasItsOwnFindingsAndBackRestoresWhatWasChosen) {
  EXPECT_THAT(
      said_in(html_of(gate_report(), {}), R"(
say(document.title); say($("#status").textContent);
all("#grid td.error")[1].click();
say(location.hash, $("#list").textContent.includes("900000"), $("#list code:last-child").closest("details").textContent.includes("--setting b"));
all("#filters input")[1].click(); type("a.c:7 callee_of_allocations");
say(shown(".totals .item").length, shown("#list > details").length);
await back(); await back();
say($("#search").value, all("#filters :checked").length, shown(".totals .item").length, $("#status").textContent);)"),
      ElementsAre("FAIL shop at 0123456789 - samegrind", "6 of 6 findings, in 4 entries.",
                  "#cell=0%2C1 false true", "3 1",
                  " 2 8 2 of 6 findings, for p under b; choose the cell again to see all."));
}

TEST_F(Pages, EachFailingRowOpensItsOwnLinesAndOnlyAFailureIsRed) {
  EXPECT_THAT(
      said_in(html_of(gate_report(), {}), R"(
say(all("details.growth[open]").map(section => section.id));
for (const link of all(".totals .slower a")) {
  link.click();
  const section = $(link.getAttribute("href"));
  say(section.open, section.querySelector(".pays").cells[1].textContent, section.querySelectorAll(".flames div").length, section.querySelector("p[title]").title);
}
say(all(".totals .item").map(row => row.classList[1]));
say(parseFloat($(".accepted .swing span").style.width) > 10);
say(all(".steps li").map(step => step.textContent).join("|"));
say(all(".totals .change, .lines .code").every(cell => cell.getBoundingClientRect().right <= innerWidth));)",
              "#open=growth-3"),
      ElementsAre("growth-3", "true 900,000 4 callee_of_allocations",
                  "true 900,000 4 callee_of_instructions", "true 1,500 4 callee_of_allocations",
                  "true 1,500 4 callee_of_instructions",
                  "slower,slower,slower,slower,accepted,accepted,within,within", "true",
                  AllOf(HasSubstr("900x"), HasSubstr("Samegrind-Accept: p/huge"),
                        HasSubstr("accepted: it checks more")),
                  "true"));
}

TEST_F(Pages, WhatIsOpenOrClosedStaysSo) {
  Report report = gate_report();
  for (int i = 0; i < 6; ++i) add_total(report, fmt::format("case{}", i), "a", 1100, Level::error);
  EXPECT_THAT(said_in(html_of(report, {}), R"(
$("#growth-0 > summary").click(); showState(); say($("#growth-0").open);
const fold = $(".wide + .more"); unpack(fold); fold.open = true;
const link = fold.querySelector("a"); link.click(); $("#grid td.error").click();
say(chosen("open") === link.hash.slice(1), fold.open);)"),
              ElementsAre("false", "true true"));
}

TEST_F(Pages, TheSearchFindsEachPlaceThatIsShown) {
  Report report = gate_report();
  report.matrix.value().edited_lines = {.missed = {{"b.c", 17}, {"b.c", 23}, {"c.c", 5}}};
  report.matrix.value().settings[1].changes = {{"memcmp", "__memcmp_avx2", "__memcmp_sse2"}};
  EXPECT_THAT(said_in(html_of(report, {}), R"(
type("b.c:23"); say(shown(".item").map(item => item.textContent.trim()));
type("a.c:9"); say(shown("details.growth").length);
type("__memcmp_sse2"); say(shown(".item").length);)"),
              ElementsAre("did not run: b.c:17 and 23", "6", "1"));
}

TEST_F(Pages, TheLinesAndFlamesOfAnAcceptedGrowthAreNotRed) {
  EXPECT_THAT(said_in(html_of(gate_report(), {}), R"(
const tone = node => getComputedStyle(node).getPropertyValue("--tone");
const section = reveal($("details.accepted").id);
say([...section.querySelectorAll(".slower")].map(node => tone(node) === tone($("#growth-0 .slower"))));)"),
              ElementsAre("false,false,false,false,false"));
}

TEST(TotalRows, ATimeThatFollowsFailingInstructionsFailsWithThemOnThePage) {
  Report report = gate_report();
  Total& total = report.matrix.value().totals.at(1);
  total.metrics[time_metric] = 130;
  total.baseline[time_metric] = 100;
  total.limits[time_metric] = {usual_growth};
  EXPECT_THAT(
      html_of(report, {}),
      HasSubstr(
          R"(slower"><th scope="row"><a href="#growth-3">p / huge, b</a><td>estimated-time)"));
}

TEST_F(Pages, AFlameGraphZoomsSearchesAndFollowsTheKeys) {
  EXPECT_THAT(said_in(html_of(gate_report(), {}), R"(
const graph = $(".flames"), boxes = () => [...graph.children].filter(box => !box.hidden).map(box => Math.round(parseFloat(box.style.width)));
press(graph, "ArrowUp", "ArrowUp"); say(graph.querySelector("[aria-current]").firstChild.textContent, graph.nextElementSibling.textContent.includes("char const*"));
press(graph, "ArrowRight", "Enter"); say(boxes());
press(graph, "Escape"); say(boxes());
type("allocator"); say(graph.querySelectorAll(".found").length);)"),
              ElementsAre("▲ lib::fill  true", "100,100,100", "100,100,50,50", "1"));
}

TEST_F(Pages, TheTopAgreesWithTheListAndTellsOfAFlakeAGoldenFileAndAnUnfinishedRun) {
  Report report = gate_report();
  report.findings = {{.check = Check::determinism,
                      .program = "p",
                      .setting = "a",
                      .hunt = "samegrind hunt --program p"},
                     {.check = Check::golden, .details = {"- f 1", "+ f 2"}, .program = "p"},
                     {.check = Check::contiguity,
                      .fault = Fault::profiler,
                      .level = Level::warning,
                      .program = "p"}};
  report.patch = "golden.patch";
  report.complete = false;
  EXPECT_THAT(said_in(html_of(report, {}), R"(
say($("header p").textContent.split(": ").at(-1), all("#list .level").map(level => level.textContent));
say(all(".steps li").map(step => step.textContent).join("|")); say(all("#list pre .ok").map(line => line.textContent));)"),
              ElementsAre("2 errors, 0 warnings FAIL,FAIL",
                          AllOf(HasSubstr("git apply"), HasSubstr("did not finish"),
                                HasSubstr("is flaky"), HasSubstr("hunt --program p")),
                          "+ f 2"));
}

TEST_F(Pages, AFlakeIsNotFoldedAwayBehindGrowths) {
  Report report = gate_report();
  for (const char* name : {"x", "y", "z"}) {
    add_total(report, name, "a", 1100, Level::error);
    report.findings.end()[-1].place.function = report.findings.end()[-2].place.function = name;
  }
  report.findings.push_back({.program = "p", .hunt = "samegrind hunt --program p"});
  EXPECT_THAT(said_in(html_of(report, {}), R"(say(shown(".steps code").at(-1).textContent);)"),
              ElementsAre("samegrind hunt --program p"));
}

TEST_F(Pages, OneCauseIsOneStepAndItsTrailersOneBlockAlsoInTheText) {
  Report report = gate_report();
  add_total(report, "x", "a", 1100, Level::error);
  EXPECT_THAT(said_in(html_of(report, {}), R"(say($(".steps li").textContent);)"),
              ElementsAre(HasSubstr("p / huge and 1 more measurement have grown"),
                          "Samegrind-Accept: p/x"));
  for (int i = 0; i < 99; ++i) add_total(report, fmt::format("y{}", i), "a", 1050, Level::error);
  EXPECT_THAT(text_of(report, {}), HasSubstr("Samegrind-Accept: p/y98\n"));
  EXPECT_THAT(text_of(report, {}),
              HasSubstr("reason:\n    Samegrind-Accept: p/huge\n    Samegrind-Accept: p/x\n"));
}

TEST_F(Pages, FiveThousandFailingCasesAreFewElementsUntilOneIsSought) {
  Report report = gate_report();
  for (int i = 0; i < 5000; ++i)
    add_total(report, fmt::format("case{}.", i), "a", 1100, Level::error);
  EXPECT_THAT(said_in(html_of(report, {}), R"(
say(all("*").length < 2000, shown(".totals .item").length);
type("case4321. instructions"); shown(".totals a")[0].click();
say(shown(".totals .item").length, shown(".flames").length);)"),
              ElementsAre("true 15", "1 1"));
}

TEST_F(Pages, ANightsEntriesLeadToTheirFindingsOrPlotsWhoseValuesNeedNoMouse) {
  std::vector<Night> nights;
  for (const uint64_t count : {100U, 1100U, 1115U, 1130U, 1130U}) {
    Night& night = nights.emplace_back(
        Night{{fmt::format("2031-01-0{}T00:00:00Z", nights.size() + 1)}, {"a"}});
    night.programs["p"].judged = night.programs["mended"].judged = {"run", "regression"};
    night.totals = {{"p", "", "a", {{"instructions", count}}}};
    night.failures = {{nights.size() < 5 ? "mended" : "p", "run"}};
  }
  const Trends trends = trends_of(nights);
  EXPECT_THAT(said_in(html_of(gate_report(), {.trends = &trends}), R"(
for (const link of all(".stories a")) { link.click(); say(link.textContent, location.hash); }
const plot = all("figure").find(figure => figure.textContent.includes("p: instructions"));
say(plot.firstChild.textContent); press(plot.querySelector("svg"), "Home", "ArrowRight"); say(plot.querySelector("output").textContent);)"),
              ElementsAre("run: p #q=p&amp;at=findings", "run: mended #q=mended&amp;at=plots",
                          "p: instructions #q=p&amp;at=plots",
                          "p: instructions 1,130, up from 1,115 (+1.3%), 1 night ago",
                          "2031-01-02: 1,100"));
  const Extent slight{1'000'000, 1'000'002};
  EXPECT_LT(slight.share(slight.high) - slight.share(slight.low), 0.001);
  EXPECT_EQ((Extent{100, 1164}.share(1164)), 1);
}

TEST(Nights, AFailureNamesEachMetricOnce) {
  const Night night = night_of({gate_report()});
  EXPECT_THAT(night.failures,
              testing::Contains(
                  testing::Field(&Failure::message,
                                 "instructions grew to 900000. The largest part is in lib::fill. "
                                 "allocations grew to 900000. The largest part is in lib::fill.")));
}

TEST_F(Pages, AHuntsPageTellsTheStoryOfARaceAsText) {
  using Event = RaceStep::Event;
  const Cause race{
      .source = Source::thread_schedule,
      .proved = true,
      .reproduce = "hunt --schedule 2:5",
      .changes_result = true,
      .fails = true,
      .story = {{.thread = 2, .event = Event::is_stopped, .stack = {{long_name, {"<img>.c", 3}}}},
                {.thread = 1, .event = Event::crashes}}};
  EXPECT_THAT(
      said_in(html_of(HuntReport{.programs = {{"p", {race}}}, .project = "shop", .commit = "01"}),
              R"(
say(document.title, all("img").length); for (const step of all(".story li")) say(step.className, step.textContent); say($(".steps code").textContent);)"),
      ElementsAre("FLAKY a hunt of p in shop at 01 - samegrind 0",
                  "switch Thread 2 runs, and is stopped in lib::fill, at &lt;img>.c:3.",
                  "failure Thread 1 runs, and crashes.", "hunt --schedule 2:5"));
}

TEST(ShortNames, AreWhatTheAuthorWouldSay) {
  const std::vector<std::pair<std::string, std::string>> names = {
      {long_name, "lib::fill"},
      {"std::vector<int, std::allocator<int> >::push_back(int const&) [clone .isra.0]",
       "std::vector::push_back"},
      {"(anonymous namespace)::Parser::next[abi:cxx11]() const", "Parser::next"},
      {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda#1}"},
      {"A::run(int) const::{lambda()#2}::operator()() const", "A::run::{lambda#2}"},
      {"std::ostream& std::operator<< <char>(std::ostream&, char)", "std::operator<<"},
      {"bool operator==<int>(A<int>, A<int>)", "operator=="},
      {"A::operator<(A const&) const", "A::operator<"},
      {"A::operator->()", "A::operator->"},
      {"A::operator bool() const", "A::operator bool"},
      {"operator new(unsigned long)", "operator new"},
      {"A::~A()", "A::~A"},
      {"<alloc::vec::Vec<T> as core::ops::drop::Drop>::drop", "alloc::vec::Vec::drop"},
      {"core::ptr::drop_in_place<alloc::string::String>", "core::ptr::drop_in_place"}};
  for (const auto& [whole, name] : names) {
    EXPECT_EQ(short_name(whole), name);
    EXPECT_TRUE(selects(name, whole)) << name;
  }
  for (const char* same : {"parse.part.0", "lex.(*Scanner).Next", "m.f.<locals>.g", "(below main)",
                           "0x000000000001", "f<(", ""})
    EXPECT_EQ(short_name(same), same);
}

}  // namespace
}  // namespace samegrind
