// The schedule cannot be pinned, but it can be shaken: a variant holds back a new thread or its
// creator, and gives way at locks.
#include <poll.h>
#include <pthread.h>
#include <sched.h>

#include "engine/preload/pins/pins.h"

enum { most_delayed = 64 };

static struct Start {
  void* (*routine)(void*);
  void* argument;
  int delay;
} starts[most_delayed];

static void* start_late(void* given) {
  const struct Start* start = given;
  REAL(poll)(0, 0, start->delay);
  return start->routine(start->argument);
}

EXPORTED int pthread_create(pthread_t* newthread, const pthread_attr_t* attr,
                            void* (*start_routine)(void*), void* arg) {
  static unsigned created;
  const uint32_t variant = variant_of(VARY_THREAD_SCHEDULE);
  const unsigned number =
      variant != 0 ? __atomic_fetch_add(&created, 1, __ATOMIC_RELAXED) : most_delayed;
  if (number >= most_delayed) return REAL(pthread_create)(newthread, attr, start_routine, arg);

  // In milliseconds: long enough for the other side to get ahead under the profiler.
  enum { delay = 40 };
  // First the two extremes, in which threads start in their order or against it.
  const bool creator_waits =
      variant == 1 || (variant > 2 && draw(VARY_THREAD_SCHEDULE, number) % 2 == 0);
  const unsigned turns = variant == 2 ? 4 - number % 4 : 1;
  starts[number] = (struct Start){start_routine, arg, creator_waits ? 0 : (int)turns * delay};
  const int error = REAL(pthread_create)(newthread, attr, start_late, &starts[number]);
  if (creator_waits) REAL(poll)(0, 0, delay);
  return error;
}

EXPORTED int pthread_mutex_lock(pthread_mutex_t* mutex) {
  static uint64_t locks;
  enum { most_yields = 4096 };
  if (variant_of(VARY_THREAD_SCHEDULE) > 2) {
    const uint64_t number = __atomic_fetch_add(&locks, 1, __ATOMIC_RELAXED);
    if (number < most_yields && draw(VARY_THREAD_SCHEDULE, most_delayed + number) % 4 == 0)
      sched_yield();
  }
  return REAL(pthread_mutex_lock)(mutex);
}
