// cmocka and Unity are handed each test as a name and a function. Only the chosen one is passed on,
// with a function that marks its call.
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <valgrind/valgrind.h>

#include "engine/preload/cases/marks.h"
#include "engine/preload/choice/choice.h"

static Call* chosen_test;
static int is_in_test;

static long marked_test(long state, long b, long c) {
  is_in_test = 1;
  samegrind_case(chosen_test, state, b, c);
  return is_in_test = 0;
}

/// Returns whether the test is to run.
static int choose(const char* harness, const char* name, Call** test) {
  if (!samegrind_is_chosen(harness, name)) return samegrind_runs_earlier(harness);
  chosen_test = *test;
  *test = marked_test;
  samegrind_settle_heap();
  return 1;
}

/// `struct CMUnitTest`.
typedef struct {
  const char* name;
  Call* test;
  void *set_up, *tear_down, *state;
} CmockaTest;

// A group that lacks the chosen test is not even set up.
int WRAPPER(ZucmockaZurunZugroupZutests)(const char* group, const CmockaTest* tests, size_t count,
                                         void* set_up, void* tear_down) {
  OrigFn original;
  VALGRIND_GET_ORIG_FN(original);
  CmockaTest taken[count + 1];
  size_t size = 0;
  for (size_t i = 0; i < count; ++i) {
    CmockaTest* next = &taken[size];
    *next = tests[i];
    if (next->name != NULL && next->test != NULL && choose("cmocka", next->name, &next->test))
      ++size;
  }
  int failures = 0;
  if (size > 0) CALL_FN_W_5W(failures, original, group, taken, size, set_up, tear_down);
  return failures;
}

void WRAPPER(UnityDefaultTestRun)(Call* test, const char* name, long line) {
  OrigFn original;
  VALGRIND_GET_ORIG_FN(original);
  if (choose("unity", name, &test)) CALL_FN_v_WWW(original, test, name, line);
}

// The runners that Unity generates have the same under this name. So may any function of the
// program's, which is told apart by what it is given, and by running inside a test.
long WRAPPER(runZutest)(Call* test, const char* name, long line, long d, long e, long f, long g,
                        long h) {
  OrigFn original;
  VALGRIND_GET_ORIG_FN(original);
  enum { MOST_LINES = 1 << 20 };
  Dl_info object;
  const int is_runners = !is_in_test && samegrind_choice_for("unity") != NULL &&
                         (unsigned)line < MOST_LINES &&
                         dladdr((void*)(uintptr_t)test, &object) != 0 && dladdr(name, &object) != 0;
  if (is_runners && !choose("unity", name, &test)) return 0;
  long result = 0;
  CALL_FN_W_8W(result, original, test, name, line, d, e, f, g, h);
  return result;
}

// Of Unity's extension for fixtures. The name is as in "TEST(group, name)".
void WRAPPER(UnityTestRunner)(void* set_up, Call* test, void* tear_down, const char* name,
                              const char* group, const char* bare_name, const char* file,
                              long line) {
  OrigFn original;
  VALGRIND_GET_ORIG_FN(original);
  long nothing = 0;
  if (choose("unity", name, &test))
    CALL_FN_W_8W(nothing, original, set_up, test, tear_down, name, group, bare_name, file, line);
  (void)nothing;
}
