// What `malloc` costs depends on the free blocks that it has, and a harness leaves other ones
// behind for each test that is added to it. So before a case is set up, this library uses them all
// up and has the heap go on from the start of a page. The case then meets the same heap whatever
// other cases there are. It works on glibc's own heap, and so does nothing for another allocator.
//
// For another layout of memory (runs/layouts.h), it also moves the heap by the length of a
// variable.
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

#include "engine/preload/cases/marks.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)
void* __libc_malloc(size_t size);
void __libc_free(void* block);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)

enum {
  HEADER = 8,
  STEP = 16,
  SMALLEST = 32,
  // A thread keeps so many blocks of each size up to this one.
  LARGEST_CACHED = 1040,
  CACHED = 7,
  PAGE = 4096,
  // What the case can allocate before the heap has to grow.
  ROOM = 64 * 1024,
  MOST_BLOCKS = 1 << 20,
};

static uintptr_t take(size_t block_size) { return (uintptr_t)__libc_malloc(block_size - HEADER); }

static size_t shift;

__attribute__((constructor)) static void shift_heap(void) {
  const char* filler = getenv("SAMEGRIND_SHIFT");
  if (filler != NULL) take(shift = strlen(filler));
}

/// Empties the calling thread's cache, and has its heap go on from the start of a page.
static void start_afresh(void) {
  for (size_t size = SMALLEST; size <= LARGEST_CACHED; size += STEP) {
    for (int i = 0; i < CACHED; ++i) take(size);
  }
  const uintptr_t next = take(SMALLEST) + SMALLEST;
  take(PAGE + -next % PAGE + shift);
  __libc_free(__libc_malloc(ROOM + 2 * PAGE));
}

void samegrind_settle_heap(void) {
  // Other threads have heaps of their own.
  if (gettid() != getpid()) return;
  malloc_trim(ROOM);
  const struct mallinfo2 heap = mallinfo2();
  const size_t blocks = (heap.fordblks - heap.keepcost) / SMALLEST;
  for (size_t i = 0; i < blocks && i < MOST_BLOCKS; ++i) take(SMALLEST);
  start_afresh();
  malloc_trim(ROOM);
}

// None of these takes a floating-point number, or more than twelve words.
#define CALL_BEFORE(action, name)                                                            \
  long WRAPPER(name)(long a, long b, long c, long d, long e, long f, long g, long h, long i, \
                     long j, long k, long l) {                                               \
    OrigFn original;                                                                         \
    VALGRIND_GET_ORIG_FN(original);                                                          \
    action();                                                                                \
    long result = 0;                                                                         \
    CALL_FN_W_12W(result, original, a, b, c, d, e, f, g, h, i, j, k, l);                     \
    return result;                                                                           \
  }

#define SETTLE_BEFORE(name) CALL_BEFORE(samegrind_settle_heap, name)

// GoogleTest: before SetUpTestSuite, and in the first constructor of a fixture.
SETTLE_BEFORE(ZuZZN7testing8internal17TestEventRepeater16OnTestSuiteStartERKNSZu9TestSuiteE)
SETTLE_BEFORE(ZuZZN7testing4TestC2Ev)
// benchmark::State's constructor.
SETTLE_BEFORE(ZuZZN9benchmark5StateC2ZaE)
// Catch::RunContext::runTest.
SETTLE_BEFORE(ZuZZN5Catch10RunContext7runTestEZaE)
// The `test_case_start` of doctest's reporters, and the `test_start` of criterion's.
SETTLE_BEFORE(ZuZZN7doctestZa15testZucaseZustartERKNSZu12TestCaseDataE)
SETTLE_BEFORE(ZaReportsZa10testZustartZa)
// boost::unit_test::results_collector_t::test_unit_start.
SETTLE_BEFORE(ZuZZN5boost9unitZutest19resultsZucollectorZut15testZuunitZustartEZa)
// Rust's `test::__rust_begin_short_backtrace`. A test has a thread and a heap of its own, but that
// thread's cache has blocks of the harness's heap, which the harness's thread is still working on.
CALL_BEFORE(start_afresh, Za4test28ZaZuZurustZubeginZushortZubacktraceZa)
