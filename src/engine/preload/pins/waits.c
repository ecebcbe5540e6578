// Sleeps and time-outs move the made-up clock by the time that was asked for. Deadlines are
// translated to real time, or they would all lie in the past.
#include <errno.h>
#include <mqueue.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <unistd.h>

#include "engine/preload/pins/pins.h"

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
// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own.
#define WAITS(type, name, parameters, arguments, duration) \
  EXPORTED type name parameters {                          \
    const int64_t asked = (duration);                      \
    const type result = REAL(name) arguments;              \
    if (result == 0) advance(asked);                       \
    return result;                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
WAITS(unsigned, sleep, (unsigned seconds), (seconds), second * seconds)
WAITS(int, usleep, (useconds_t useconds), (useconds), microsecond * useconds)
WAITS(int, poll, (struct pollfd* fds, nfds_t nfds, int timeout), (fds, nfds, timeout), millisecond * timeout)
WAITS(int, epoll_wait, (int epfd, struct epoll_event* events, int maxevents, int timeout),
      (epfd, events, maxevents, timeout), millisecond * timeout)
WAITS(int, select, (int nfds, fd_set* readfds, fd_set* writefds, fd_set* exceptfds, struct timeval* timeout),
      (nfds, readfds, writefds, exceptfds, timeout),
      timeout != 0 ? nanoseconds_of(&(struct timespec){timeout->tv_sec, timeout->tv_usec * microsecond}) : 0)
WAITS(int, ppoll, (struct pollfd* fds, nfds_t nfds, const struct timespec* timeout, const sigset_t* ss),
      (fds, nfds, timeout, ss), nanoseconds_of(timeout))
WAITS(int, epoll_pwait, (int epfd, struct epoll_event* events, int maxevents, int timeout, const sigset_t* ss),
      (epfd, events, maxevents, timeout, ss), millisecond * timeout)
WAITS(int, pselect,
      (int nfds, fd_set* readfds, fd_set* writefds, fd_set* exceptfds, const struct timespec* timeout,
       const sigset_t* sigmask),
      (nfds, readfds, writefds, exceptfds, timeout, sigmask), nanoseconds_of(timeout))
WAITS(int, thrd_sleep, (const struct timespec* time_point, struct timespec* remaining),
      (time_point, remaining), nanoseconds_of(time_point))
WAITS(int, nanosleep, (const struct timespec* requested_time, struct timespec* remaining),
      (requested_time, remaining), nanoseconds_of(requested_time))
// clang-format on

// What `_FORTIFY_SOURCE` calls instead.
EXPORTED int fortified_poll(struct pollfd* fds, nfds_t count, int timeout) __asm__("__poll_chk");
EXPORTED int fortified_ppoll(struct pollfd* fds, nfds_t count, const struct timespec* timeout,
                             const sigset_t* mask) __asm__("__ppoll_chk");
int fortified_poll(struct pollfd* fds, nfds_t count, int timeout) {
  return poll(fds, count, timeout);
}
int fortified_ppoll(struct pollfd* fds, nfds_t count, const struct timespec* timeout,
                    const sigset_t* mask) {
  return ppoll(fds, count, timeout, mask);
}

EXPORTED int sigtimedwait(const sigset_t* set, siginfo_t* info, const struct timespec* timeout) {
  const int result = REAL(sigtimedwait)(set, info, timeout);
  if (result == -1 && errno == EAGAIN) advance(nanoseconds_of(timeout));
  return result;
}

/// A timer does not move the clock, but it does go off after as long as was meant.
static struct itimerspec real_timer(const struct itimerspec* timer, bool absolute) {
  const bool armed = timer->it_value.tv_sec != 0 || timer->it_value.tv_nsec != 0;
  return (struct itimerspec){timer->it_interval,
                             absolute && armed ? real_deadline(&timer->it_value) : timer->it_value};
}

EXPORTED int timerfd_settime(int ufd, int flags, const struct itimerspec* utmr,
                             struct itimerspec* otmr) {
  const struct itimerspec real = real_timer(utmr, (flags & TFD_TIMER_ABSTIME) != 0);
  return REAL(timerfd_settime)(ufd, flags, &real, otmr);
}

EXPORTED int timer_settime(timer_t timerid, int flags, const struct itimerspec* value,
                           struct itimerspec* ovalue) {
  const struct itimerspec real = real_timer(value, (flags & TIMER_ABSTIME) != 0);
  return REAL(timer_settime)(timerid, flags, &real, ovalue);
}

/// A call whose last parameter is a deadline. `timed_out` is what it returns then; -1 goes with
/// `errno`.
#define WAITS_UNTIL(type, name, timed_out, parameters, deadline, ...)  \
  EXPORTED type name parameters {                                      \
    const struct timespec* volatile given = deadline;                  \
    if (given == 0) return REAL(name)(__VA_ARGS__, given);             \
    const struct timespec real = real_deadline(deadline);              \
    const type result = REAL(name)(__VA_ARGS__, &real);                \
    if (result == (timed_out) && (result != -1 || errno == ETIMEDOUT)) \
      advance(time_until(deadline));                                   \
    return result;                                                     \
  }
typedef const struct timespec* Deadline;
// clang-format off
#define PTHREAD_WAITS(name, parameters, ...) WAITS_UNTIL(int, name, ETIMEDOUT, parameters, abstime, __VA_ARGS__)
PTHREAD_WAITS(pthread_cond_timedwait, (pthread_cond_t* cond, pthread_mutex_t* mutex, Deadline abstime), cond, mutex)
PTHREAD_WAITS(pthread_cond_clockwait,
              (pthread_cond_t* cond, pthread_mutex_t* mutex, clockid_t clock_id, Deadline abstime),
              cond, mutex, clock_id)
PTHREAD_WAITS(pthread_mutex_timedlock, (pthread_mutex_t* mutex, Deadline abstime), mutex)
PTHREAD_WAITS(pthread_mutex_clocklock, (pthread_mutex_t* mutex, clockid_t clockid, Deadline abstime), mutex, clockid)
PTHREAD_WAITS(pthread_rwlock_timedrdlock, (pthread_rwlock_t* rwlock, Deadline abstime), rwlock)
PTHREAD_WAITS(pthread_rwlock_timedwrlock, (pthread_rwlock_t* rwlock, Deadline abstime), rwlock)
PTHREAD_WAITS(pthread_rwlock_clockrdlock, (pthread_rwlock_t* rwlock, clockid_t clockid, Deadline abstime), rwlock, clockid)
PTHREAD_WAITS(pthread_rwlock_clockwrlock, (pthread_rwlock_t* rwlock, clockid_t clockid, Deadline abstime), rwlock, clockid)
PTHREAD_WAITS(pthread_timedjoin_np, (pthread_t th, void** thread_return, Deadline abstime), th, thread_return)
PTHREAD_WAITS(pthread_clockjoin_np, (pthread_t th, void** thread_return, clockid_t clockid, Deadline abstime),
              th, thread_return, clockid)
WAITS_UNTIL(int, sem_timedwait, -1, (sem_t* sem, Deadline abstime), abstime, sem)
WAITS_UNTIL(int, sem_clockwait, -1, (sem_t* sem, clockid_t clock, Deadline abstime), abstime, sem, clock)
WAITS_UNTIL(int, cnd_timedwait, thrd_timedout, (cnd_t* cond, mtx_t* mutex, Deadline time_point), time_point, cond, mutex)
WAITS_UNTIL(int, mtx_timedlock, thrd_timedout, (mtx_t* mutex, Deadline time_point), time_point, mutex)
WAITS_UNTIL(int, mq_timedsend, -1,
            (mqd_t mqdes, const char* msg_ptr, size_t msg_len, unsigned msg_prio, Deadline abs_timeout),
            abs_timeout, mqdes, msg_ptr, msg_len, msg_prio)
WAITS_UNTIL(ssize_t, mq_timedreceive, -1,
            (mqd_t mqdes, char* msg_ptr, size_t msg_len, unsigned* msg_prio, Deadline abs_timeout),
            abs_timeout, mqdes, msg_ptr, msg_len, msg_prio)
// clang-format on
