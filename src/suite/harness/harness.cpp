#include "suite/harness/harness.h"

#include <algorithm>

#include "base/lists.h"
#include "suite/harness/listings.h"

namespace samegrind {

namespace {

using When = Moment::When;

std::string option_for(When when) {
  return when == When::before ? "--dump-before=" : "--dump-after=";
}

/// The calls of these functions.
Body calls_of(const Strings& functions) {
  Body body;
  for (const std::string& function : functions) {
    body.begins.push_back({When::before, function});
    body.ends.push_back({When::after, function});
  }
  return body;
}

/// doctest numbers its functions. A `*` for the number also matches those of a class inside them,
/// and Callgrind dumps at each of their calls; more than three `?` could read past a name's end.
std::vector<Body> doctest_bodies() {
  Body thousands = calls_of({"*DOCTEST_ANON_FUNC_*()"});
  thousands.needs_symbol = "22DOCTEST_ANON_FUNC_";
  return {calls_of({"*DOCTEST_ANON_CLASS_*::f()", "*DOCTEST_ANON_CLASS_*::f() [clone*"}),
          calls_of({"*DOCTEST_ANON_FUNC_?()", "*DOCTEST_ANON_FUNC_?\?()",
                    "*DOCTEST_ANON_FUNC_?\?\?()", "void *DOCTEST_ANON_TMP_*>()"}),
          thousands};
}

/// How often it would go on to repeat the loop depends on the clock.
Body benchmark_loop() {
  return {.begins = {{When::after, "benchmark::State::StartKeepRunning()"}},
          .pauses = {{When::before, "benchmark::State::PauseTiming()"}},
          .resumes = {{When::after, "benchmark::State::ResumeTiming()"}},
          .last = {{When::before, "benchmark::State::FinishKeepRunning()"}}};
}

/// engine/preload/cases/marks.h has the functions whose names begin with "samegrind_".
Body between_marks(std::string needs_symbol = "") {
  return {.begins = {{When::after, "samegrind_begin"}},
          .ends = {{When::before, "samegrind_end"}},
          .needs_symbol = std::move(needs_symbol)};
}

/// The cases that one depends on run before it.
std::vector<Body> boost_bodies() {
  Body marked = between_marks();
  marked.restarts = marked.begins;
  // A case that is registered by hand has no such checkpoints.
  return {marked, calls_of({"boost::detail::function::void_function_*invoker*"})};
}

std::vector<Body> go_bodies() {
  // Parallel subtests go on once their test has returned, and one that is skipped never returns.
  const Body test{
      .begins = {{When::after, "testing.(*T).Parallel"}},
      .last = {{When::after, "testing.runTests"}, {When::after, "testing.runFuzzTests"}},
      .has_own_functions = true};
  const Body benchmark{.begins = {{When::after, "testing.(*B).ResetTimer"}},
                       .pauses = {{When::before, "testing.(*B).StopTimer"},
                                  {When::before, "testing.(*B).StartTimer"}},
                       .resumes = {{When::after, "testing.(*B).StartTimer"}},
                       .restarts = {{When::after, "testing.(*B).ResetTimer"}},
                       .last = {{When::after, "testing.(*bench*).processBench"}}};
  return {test, benchmark};
}

Body python_call(const std::string& mark) {
  Body body = calls_of({mark});
  body.pauses = {{When::before, "samegrind_pause"}};
  body.resumes = {{When::after, "samegrind_pause"}};
  return body;
}

Body criterion_clock() {
  const std::string clock =
      "<criterion::measurement::WallTime as criterion::measurement::Measurement>::";
  return {{{When::after, clock + "start"}}, {{When::before, clock + "end"}}};
}

}  // namespace

bool Moment::is(const std::string& trigger) const {
  return matches_glob(option_for(when) + function, trigger);
}

std::vector<Body> Harness::bodies_with(const Strings& functions) const {
  std::vector<Body> all = bodies;
  const Body calls = calls_of(functions);
  for (Body& body : all) {
    if (!body.has_own_functions) continue;
    body.begins.insert(body.begins.end(), calls.begins.begin(), calls.begins.end());
    body.ends.insert(body.ends.end(), calls.ends.begin(), calls.ends.end());
  }
  return all;
}

Strings Harness::profiler_args(const Strings& functions,
                               const std::function<bool(const std::string& symbol)>& has) const {
  Strings args;
  for (const Body& body : bodies_with(functions)) {
    if (!body.needs_symbol.empty() && !has(body.needs_symbol)) continue;
    for (const auto* moments :
         {&body.begins, &body.ends, &body.pauses, &body.resumes, &body.restarts, &body.last}) {
      for (const Moment& moment : *moments)
        add_once(args, option_for(moment.when) + moment.function);
    }
  }
  return args;
}

const std::vector<Harness>& harnesses() {
  using enum Harness::IfEmpty;
  static const std::vector<Harness> all = {
      {.name = "googletest",
       .title = "GoogleTest",
       .symbols = {"_ZN7testing8internal23MakeAndRegisterTestInfo"},
       .list = list_googletest,
       .bodies = {calls_of({"*::TestBody()"})},
       .fork_point = ForkPoint::googletest,
       .skipped = {"[  SKIPPED ] 1 test"}},
      {.name = "google-benchmark",
       .title = "Google Benchmark",
       .symbols = {"_ZN9benchmark5State16StartKeepRunningEv"},
       .list = list_google_benchmark,
       .bodies = {benchmark_loop()},
       .skipped = {"SKIPPED: '"},
       .failed = "ERROR OCCURRED: '",
       .asks_about_processors = true},
      {.name = "catch2",
       .title = "Catch2",
       .symbols = {"_ZN5Catch7AutoRegC"},
       .list = list_catch2,
       // A fixture's constructor is named like a plain test, so methods come first. Version 2 has
       // `invoke` inlined, and a stripped library of version 3 shows only the last.
       .bodies = {between_marks(catch2_benchmark_symbol),
                  calls_of({"*C_A_T_C_H_T_E_*::test()", "*CATCH2_INTERNAL_*::test()"}),
                  // METHOD_AS_TEST_CASE names any method, so engine/preload/cases marks its call.
                  calls_of({"samegrind_catch2_method"}),
                  calls_of({"*C_A_T_C_H_T_E_S_T_?()", "*C_A_T_C_H_T_E_S_T_?\?()",
                            "*C_A_T_C_H_T_E_S_T_?\?\?()", "void *C_A_T_C_H_T_E_M_P_L_A_T_E_*>()"}),
                  calls_of({"Catch::*TestInvokerAs*::invoke() const"}),
                  calls_of({"Catch::RunContext::invokeActiveTestCase()"})},
       // It also calls a case skipped of which only one section is.
       .skipped = {"| 1 skipped\nassertions: - none -"}},
      {.name = "doctest",
       .title = "doctest",
       .symbols = {"_ZN7doctest6detail7regTest"},
       .list = list_doctest,
       .bodies = doctest_bodies()},
      {.name = "libtest",
       .title = "Rust's libtest",
       .symbols = {"4test28__rust_begin_short_backtrace", "4test28___rust_begin_short_backtrace"},
       .list = list_libtest,
       .if_empty = left_out,
       .bodies = {calls_of({"test::__rust_begin_short_backtrace*"})}},
      {.name = "criterion",
       .title = "criterion",
       .symbols = {"9criterion7bencher"},
       .list = list_criterion,
       // The clock may be inlined, or the benchmark may have one of its own.
       .bodies = {criterion_clock(), calls_of({"criterion::bencher::Bencher*::iter*",
                                               "<criterion::bencher::Bencher*::iter*"})}},
      {.name = "boost-test",
       .title = "Boost.Test",
       .symbols = {"_ZN5boost9unit_test9test_case"},
       .list = list_boost_test,
       .bodies = boost_bodies(),
       .skipped = {" skipped\n"},
       .not_skipped = {" passed\n", " passed with warnings"}},
      {.name = "cmocka",
       .title = "cmocka",
       .symbols = {"_cmocka_run_group_tests"},
       .list = list_cmocka,
       .if_empty = whole,
       .bodies = {calls_of({"samegrind_case"})},
       // Its own filters may leave the test out.
       .skipped = {"[  SKIPPED ]", "# SKIP", "] 0 test(s) run", ": 0 test(s) run"}},
      {.name = "unity",
       .title = "Unity",
       .symbols = {"UnityBegin", "UnityMain"},
       .list = list_unity,
       .if_empty = whole,
       .bodies = {calls_of({"samegrind_case"})},
       .skipped = {"1 Tests 0 Failures 1 Ignored"}},
      {.name = "go",
       .title = "Go's testing",
       .symbols = {"testing.tRunner"},
       .list = list_go,
       .if_empty = left_out,
       .bodies = go_bodies(),
       .fork_point = ForkPoint::none,
       .pins = pins_for_totals,
       // A collection costs what all earlier allocations have left, in whichever case it falls.
       .variables = {{"GOGC", "off"},
                     {"GOMEMLIMIT", "2GiB"},
                     {"GOMAXPROCS", "1"},
                     {"GODEBUG", "memprofilerate=0,randautoseed=0"}},
       .needs_counter = true,
       .counter_args = {"--goroutines=yes"}},
      {.name = "pytest",
       .title = "pytest",
       .commands = {"pytest", "py.test", "pytest-3"},
       .list = list_pytest,
       .bodies = {python_call("samegrind_benchmark"), python_call("samegrind_case")},
       .fork_point = ForkPoint::choice,
       .skipped = {"samegrind: skipped"},
       .pins = changing_sources | Sources{Source::directory_order, Source::cpu_count},
       // numpy would start threads as it is imported.
       .variables = {{"PYTHONDONTWRITEBYTECODE", "1"}, {"OPENBLAS_NUM_THREADS", "1"}},
       .needs_counter = true},
      {.name = declared_harness_name,
       .title = "the harness that `cases` declares",
       .list = list_declared,
       .bodies = {{.has_own_functions = true}}},
  };
  return all;
}

Strings harness_names() {
  Strings names = strings_of(harnesses(), &Harness::name);
  std::erase(names, declared_harness_name);
  return names;
}

const Harness* harness_named(std::string_view name) {
  const auto it = std::ranges::find(harnesses(), name, &Harness::name);
  return it != harnesses().end() ? &*it : nullptr;
}

}  // namespace samegrind
