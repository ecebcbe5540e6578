// One made-up clock behind all the real ones. It moves a step at each reading, so that a loop which
// waits for it ends.
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>

#include "engine/preload/pins/pins.h"

/// The calendar's clocks begin after this, and the others long before.
static const int64_t calendar_start = 1700000000;

static int64_t elapsed;

void advance(int64_t nanoseconds) {
  if (nanoseconds > 0 && is_pinned(VARY_TIME))
    __atomic_fetch_add(&elapsed, nanoseconds, __ATOMIC_RELAXED);
}

static int64_t step(void) {
  static uint64_t readings;
  const uint32_t variant = variant_of(VARY_TIME);
  if (variant == 0) return millisecond;
  // From a fast machine with a fine clock to a slow one with a coarse clock.
  const int64_t longest[] = {200 * microsecond, 8 * millisecond, 20 * microsecond, 40 * millisecond,
                             2 * millisecond};
  const uint64_t drawn = draw(VARY_TIME, 2 + __atomic_fetch_add(&readings, 1, __ATOMIC_RELAXED));
  return 1 + (int64_t)(drawn % (uint64_t)longest[variant % 5]);
}

static int64_t start_of(bool calendar) {
  const int64_t start = (calendar ? calendar_start : 1000) * second;
  if (variant_of(VARY_TIME) == 0) return start;
  return start + (int64_t)(draw(VARY_TIME, calendar) %
                           (uint64_t)((calendar ? 100000000 : 1000000) * second));
}

static int64_t read_clock(clockid_t clock) {
  const int64_t now = __atomic_add_fetch(&elapsed, step(), __ATOMIC_RELAXED);
  if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID || clock < 0)
    return now;
  return now +
         start_of(clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI);
}

static struct timespec timespec_of(int64_t time) {
  return (struct timespec){time / second, time % second};
}

static struct timeval timeval_of(int64_t time) {
  return (struct timeval){time / second, time % second / microsecond};
}

int64_t nanoseconds_of(const struct timespec* time) {
  if (time == 0) return 0;
  const int64_t for_ever = 4000000000;
  return (time->tv_sec < for_ever ? time->tv_sec : for_ever) * second + time->tv_nsec;
}

/// Which clock a deadline belongs to shows in its size.
int64_t time_until(const struct timespec* deadline) {
  return nanoseconds_of(deadline) - start_of(deadline->tv_sec >= calendar_start) -
         __atomic_load_n(&elapsed, __ATOMIC_RELAXED);
}

struct timespec real_deadline(const struct timespec* deadline) {
  if (!is_pinned(VARY_TIME)) return *deadline;
  struct timespec now;
  REAL(clock_gettime)(deadline->tv_sec >= calendar_start ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now);
  const int64_t left = time_until(deadline);
  return timespec_of(nanoseconds_of(&now) + (left > 0 ? left : 0));
}

EXPORTED int clock_gettime(clockid_t clock_id, struct timespec* tp) {
  if (!is_pinned(VARY_TIME)) return REAL(clock_gettime)(clock_id, tp);
  *tp = timespec_of(read_clock(clock_id));
  return 0;
}

EXPORTED int gettimeofday(struct timeval* tv, void* tz) {
  const int result = REAL(gettimeofday)(tv, tz);
  struct timeval* volatile given = tv;
  if (given != 0 && is_pinned(VARY_TIME)) *tv = timeval_of(read_clock(CLOCK_REALTIME));
  return result;
}

EXPORTED time_t time(time_t* timer) {
  if (!is_pinned(VARY_TIME)) return REAL(time)(timer);
  const time_t now = read_clock(CLOCK_REALTIME) / second;
  if (timer != 0) *timer = now;
  return now;
}

EXPORTED int timespec_get(struct timespec* ts, int base) {
  if (!is_pinned(VARY_TIME) || base != TIME_UTC) return REAL(timespec_get)(ts, base);
  *ts = timespec_of(read_clock(CLOCK_REALTIME));
  return base;
}

EXPORTED clock_t clock(void) {
  return is_pinned(VARY_TIME) ? read_clock(CLOCK_PROCESS_CPUTIME_ID) / microsecond : REAL(clock)();
}

EXPORTED clock_t times(struct tms* buffer) {
  if (!is_pinned(VARY_TIME)) return REAL(times)(buffer);
  const int64_t tick = 10 * millisecond;
  if (buffer != 0) *buffer = (struct tms){.tms_utime = read_clock(CLOCK_PROCESS_CPUTIME_ID) / tick};
  return read_clock(CLOCK_MONOTONIC) / tick;
}

EXPORTED int getrusage(__rusage_who_t who, struct rusage* usage) {
  if (!is_pinned(VARY_TIME)) return REAL(getrusage)(who, usage);
  // Its counts of faults and context switches vary as the times do.
  *usage = (struct rusage){.ru_utime = timeval_of(read_clock(CLOCK_PROCESS_CPUTIME_ID))};
  return 0;
}
