// What Catch2 does in ways that no engine could measure.
#include <stddef.h>
#include <stdint.h>
#include <valgrind/valgrind.h>

#include "engine/preload/cases/marks.h"
#include "engine/preload/choice/choice.h"

#pragma weak samegrind_is_chosen

#ifdef __x86_64__
// Catch2's METHOD_AS_TEST_CASE makes a fixture and calls a method of any name, all in one function.
// So that Callgrind can dump around the method alone, its pointer is swapped for one of known name.
typedef void (*Method)(void* fixture);
// The first word of a pointer to a member: an address, or 1 more than an offset in a virtual table.
union MethodPointer {
  Method method;
  uintptr_t bits;
};
static union MethodPointer catch2_method;

void samegrind_catch2_method(void* fixture) {
  const Method* table = catch2_method.bits & 1 ? *(Method**)fixture : NULL;
  (table ? table[catch2_method.bits / sizeof(Method)] : catch2_method.method)(fixture);
}

// Catch::TestInvokerAsMethod<>::invoke. The pointer follows that to the object's virtual table.
void WRAPPER(ZuZZNK5Catch19TestInvokerAsMethodIZaE6invokeEv)(union MethodPointer* invoker) {
  OrigFn original;
  VALGRIND_GET_ORIG_FN(original);
  // It is invoked again for each section.
  if (invoker[1].method != samegrind_catch2_method) catch2_method = invoker[1];
  invoker[1].method = samegrind_catch2_method;
  CALL_FN_v_W(original, invoker);
}

/// Catch::Benchmark::Detail::ChronometerConcept, whose virtual table begins with these two.
struct Clock {
  void (*start)(void);
  void (*finish)(void);
};

/// Catch::Benchmark::Benchmark. Its function's virtual table begins with `call(Chronometer)`.
struct Benchmark {
  void (***function)(void* self, const struct Clock** clock, int iterations);
  /// A std::string of libstdc++ begins with this.
  const char* name;
};

static void do_nothing(void) {}

// Catch::Benchmark::Benchmark::run<>() would first study the clock, and then repeat the benchmark
// for as long as that takes. It is never called.
void WRAPPER(ZuZZN5Catch9Benchmark9Benchmark3runIZaEEvv)(struct Benchmark* benchmark) {
  static const struct Clock measuring = {samegrind_begin, samegrind_end};
  static const struct Clock idle = {do_nothing, do_nothing};
  const int is_chosen =
      samegrind_is_chosen != NULL && samegrind_is_chosen("catch2", benchmark->name);
  const struct Clock* clock = is_chosen ? &measuring : &idle;
  if (is_chosen) samegrind_settle_heap();
  (**benchmark->function)(benchmark->function, &clock, 1);
}
#endif
