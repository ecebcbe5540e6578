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

Body benchmark_loop() {
  return {{{When::after, "benchmark::State::StartKeepRunning()"}},
          {{When::before, "benchmark::State::FinishKeepRunning()"}},
          Moment{When::before, "benchmark::State::PauseTiming()"},
          Moment{When::after, "benchmark::State::ResumeTiming()"},
          true};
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

Strings Harness::profiler_args(const std::function<bool(const std::string& symbol)>& has) const {
  Strings args;
  const auto add = [&](const Moment& moment) {
    args.push_back(option_for(moment.when) + moment.function);
  };
  for (const Body& body : bodies) {
    if (!body.needs_symbol.empty() && !has(body.needs_symbol)) continue;
    std::ranges::for_each(body.begins, add);
    std::ranges::for_each(body.ends, add);
    if (body.pauses) add(*body.pauses);
    if (body.resumes) add(*body.resumes);
  }
  return args;
}

const std::vector<Harness>& harnesses() {
  static const std::vector<Harness> all = {
      {.name = "googletest",
       .title = "GoogleTest",
       .symbols = {"_ZN7testing8internal23MakeAndRegisterTestInfo"},
       .list = list_googletest,
       .bodies = {calls_of({"*::TestBody()"})},
       .skipped = "[  SKIPPED ] 1 test"},
      {.name = "google-benchmark",
       .title = "Google Benchmark",
       .symbols = {"_ZN9benchmark5State16StartKeepRunningEv"},
       .list = list_google_benchmark,
       .bodies = {benchmark_loop()},
       .skipped = "SKIPPED: '",
       .failed = "ERROR OCCURRED: '",
       .asks_about_processors = true},
      {.name = "catch2",
       .title = "Catch2",
       .symbols = {"_ZN5Catch7AutoRegC"},
       .list = list_catch2,
       // A fixture's constructor is named like a plain test, so methods come first. Version 2 has
       // `invoke` inlined, and a stripped library of version 3 shows only the last.
       .bodies = {calls_of({"*C_A_T_C_H_T_E_*::test()", "*CATCH2_INTERNAL_*::test()"}),
                  // METHOD_AS_TEST_CASE names any method, so engine/preload/heap.c marks its call.
                  calls_of({"samegrind_catch2_method"}),
                  calls_of({"*C_A_T_C_H_T_E_S_T_?()", "*C_A_T_C_H_T_E_S_T_?\?()",
                            "*C_A_T_C_H_T_E_S_T_?\?\?()", "void *C_A_T_C_H_T_E_M_P_L_A_T_E_*>()"}),
                  calls_of({"Catch::*TestInvokerAs*::invoke() const"}),
                  calls_of({"Catch::RunContext::invokeActiveTestCase()"})},
       // It also calls a case skipped of which only one section is.
       .skipped = "| 1 skipped\nassertions: - none -"},
      {.name = "doctest",
       .title = "doctest",
       .symbols = {"_ZN7doctest6detail7regTest"},
       .list = list_doctest,
       .bodies = doctest_bodies()},
      {.name = "libtest",
       .title = "Rust's libtest",
       .symbols = {"4test28__rust_begin_short_backtrace", "4test28___rust_begin_short_backtrace"},
       .list = list_libtest,
       .bodies = {calls_of({"test::__rust_begin_short_backtrace*"})}},
      {.name = "criterion",
       .title = "criterion",
       .symbols = {"9criterion7bencher"},
       .list = list_criterion,
       // The clock may be inlined, or the benchmark may have one of its own.
       .bodies = {criterion_clock(), calls_of({"criterion::bencher::Bencher*::iter*",
                                               "<criterion::bencher::Bencher*::iter*"})}},
  };
  return all;
}

Strings harness_names() { return strings_of(harnesses(), &Harness::name); }

const Harness* harness_named(std::string_view name) {
  const auto it = std::ranges::find(harnesses(), name, &Harness::name);
  return it != harnesses().end() ? &*it : nullptr;
}

}  // namespace samegrind
