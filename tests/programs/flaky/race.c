// Cause: thread-schedule in collect
// The creator takes over a job if the new thread has not done it yet.
#include <pthread.h>
#include <stdatomic.h>

#include "work.h"

static atomic_int done;

static void* worker(void* unused) {
  done = 1;
  return unused;
}

static OUTLINE void collect(void) {
  if (!done) work();  // decides
}

int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, worker, NULL) != 0) return 1;
  collect();
  return pthread_join(thread, NULL);
}
