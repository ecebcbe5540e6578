// One made-up clock behind all the real ones. It moves a step at each reading, so that a loop which
// waits for it ends, and by the time asked for at each sleep or time-out. Deadlines are translated
// to real time, or they would all lie in the past.
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "hunt/preload/pins.h"

static const int64_t second = 1000000000;
static const int64_t millisecond = 1000000;
static const int64_t microsecond = 1000;
/// The calendar's clocks begin after this, and the others long before.
static const int64_t calendar_start = 1700000000;

static int64_t elapsed;

static void advance(int64_t nanoseconds) {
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

static int64_t nanoseconds_of(const struct timespec* time) {
  const int64_t for_ever = 4000000000;
  return (time->tv_sec < for_ever ? time->tv_sec : for_ever) * second + time->tv_nsec;
}

/// Which clock a deadline belongs to shows in its size.
static int64_t time_until(const struct timespec* deadline) {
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

void reach_deadline(const struct timespec* deadline) { advance(time_until(deadline)); }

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

EXPORTED int nanosleep(const struct timespec* requested_time, struct timespec* remaining) {
  const int64_t asked = nanoseconds_of(requested_time);
  const int result = REAL(nanosleep)(requested_time, remaining);
  if (result == 0) advance(asked);
  return result;
}

EXPORTED int clock_nanosleep(clockid_t clock_id, int flags, const struct timespec* req,
                             struct timespec* rem) {
  const bool absolute = (flags & TIMER_ABSTIME) != 0;
  const struct timespec real = absolute ? real_deadline(req) : *req;
  const int64_t asked = absolute ? time_until(req) : nanoseconds_of(req);
  const int error = REAL(clock_nanosleep)(clock_id, flags, &real, rem);
  if (error == 0) advance(asked);
  return error;
}

/// A call that returns 0 once it has waited for so long.
#define WAITS(type, name, parameters, arguments, duration) \
  EXPORTED type name parameters {                          \
    const int64_t asked = (duration);                      \
    const type result = REAL(name) arguments;              \
    if (result == 0) advance(asked);                       \
    return result;                                         \
  }
// clang-format off
WAITS(unsigned, sleep, (unsigned seconds), (seconds), second * seconds)
WAITS(int, usleep, (useconds_t useconds), (useconds), microsecond * useconds)
WAITS(int, poll, (struct pollfd* fds, nfds_t nfds, int timeout), (fds, nfds, timeout), millisecond * timeout)
WAITS(int, epoll_wait, (int epfd, struct epoll_event* events, int maxevents, int timeout),
      (epfd, events, maxevents, timeout), millisecond * timeout)
WAITS(int, select, (int nfds, fd_set* readfds, fd_set* writefds, fd_set* exceptfds, struct timeval* timeout),
      (nfds, readfds, writefds, exceptfds, timeout),
      timeout != 0 ? nanoseconds_of(&(struct timespec){timeout->tv_sec, timeout->tv_usec * microsecond}) : 0)
// clang-format on

/// A call whose last parameter is a deadline. Some return the error, and some set `errno`.
#define WAITS_UNTIL(name, parameters, ...)                                                    \
  EXPORTED int name parameters {                                                              \
    const struct timespec real = real_deadline(abstime);                                      \
    const int result = REAL(name)(__VA_ARGS__, &real);                                        \
    if (result == ETIMEDOUT || (result == -1 && errno == ETIMEDOUT)) reach_deadline(abstime); \
    return result;                                                                            \
  }
typedef const struct timespec* Deadline;
// clang-format off
WAITS_UNTIL(pthread_cond_timedwait, (pthread_cond_t* cond, pthread_mutex_t* mutex, Deadline abstime), cond, mutex)
WAITS_UNTIL(pthread_cond_clockwait,
            (pthread_cond_t* cond, pthread_mutex_t* mutex, clockid_t clock_id, Deadline abstime),
            cond, mutex, clock_id)
WAITS_UNTIL(pthread_mutex_timedlock, (pthread_mutex_t* mutex, Deadline abstime), mutex)
WAITS_UNTIL(pthread_mutex_clocklock, (pthread_mutex_t* mutex, clockid_t clockid, Deadline abstime), mutex, clockid)
WAITS_UNTIL(sem_timedwait, (sem_t* sem, Deadline abstime), sem)
WAITS_UNTIL(sem_clockwait, (sem_t* sem, clockid_t clock, Deadline abstime), sem, clock)
// clang-format on
