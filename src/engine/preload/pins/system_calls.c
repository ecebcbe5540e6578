// libc's `syscall`, which runtimes use where a wrapper may be missing. An instruction that enters
// the kernel by itself is out of reach.
#include <errno.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "engine/preload/pins/pins.h"

EXPORTED long syscall(long sysno, ...) {
  long a[6];
  va_list more;
  va_start(more, sysno);
  for (int i = 0; i < 6; ++i) a[i] = va_arg(more, long);
  va_end(more);

  if (sysno == SYS_getrandom && is_pinned(VARY_GETRANDOM)) {
    fill_with_random((void*)a[0], (uint64_t)a[1]);
    return a[1];
  }
  if (sysno == SYS_clock_gettime && is_pinned(VARY_TIME))
    return clock_gettime((clockid_t)a[0], (struct timespec*)a[1]);
  if (sysno == SYS_getpid) return getpid();
  if (sysno == SYS_gettid) return gettid();
  if (sysno == SYS_kill || sysno == SYS_tkill || sysno == SYS_tgkill) a[0] = real_pid((int)a[0]);
  if (sysno == SYS_tgkill) a[1] = real_pid((int)a[1]);

  const long operation = sysno == SYS_futex && a[3] != 0 ? a[1] & FUTEX_CMD_MASK : -1;
  const struct timespec* time = (const struct timespec*)a[3];
  struct timespec real;
  if (operation == FUTEX_WAIT_BITSET) {
    real = real_deadline(time);
    a[3] = (long)&real;
  }
  const long result = REAL(syscall)(sysno, a[0], a[1], a[2], a[3], a[4], a[5]);
  if (result == -1 && errno == ETIMEDOUT && operation == FUTEX_WAIT) advance(nanoseconds_of(time));
  if (result == -1 && errno == ETIMEDOUT && operation == FUTEX_WAIT_BITSET)
    advance(time_until(time));
  return result;
}
