// Cause: cpu-count in run_pool
// A thread pool that is sized by the number of processors.
#include <pthread.h>
#include <unistd.h>

#include "work.h"

static void* worker(void* unused) {
  work();
  return unused;
}

static OUTLINE void run_worker(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, worker, NULL) == 0) pthread_join(thread, NULL);
}

static OUTLINE void run_pool(void) {
  const long processors = sysconf(_SC_NPROCESSORS_ONLN);
  for (long i = 0; i < processors; ++i) run_worker();  // decides
}

int main(void) {
  run_pool();
  return 0;
}
