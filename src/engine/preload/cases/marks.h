// Functions of known names, for harnesses whose cases have none that an engine could go by. The
// table in suite/harness/harness.cpp makes bodies of them. This is C.
#pragma once

/// Each calls `function` with the three words, and returns what that does.
typedef long Call(long, long, long);
long samegrind_case(Call* function, long a, long b, long c);
long samegrind_benchmark(Call* function, long a, long b, long c);
long samegrind_pause(Call* function, long a, long b, long c);

/// For a body that is no call.
void samegrind_begin(void);
void samegrind_end(void);

/// See heap.c.
void samegrind_settle_heap(void);

/// Valgrind sends the calls of a function here, if its mangled name matches. In that name, "Za"
/// stands for `*`, "Zu" for `_` and "ZZ" for `Z`.
#define WRAPPER(name) I_WRAP_SONAME_FNNAME_ZZ(Za, name)
