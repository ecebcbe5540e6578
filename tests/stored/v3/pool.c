#include <pthread.h>
#include <unistd.h>

static void* work(void* unused) {
  for (volatile int i = 0; i < 100000; ++i) {
  }
  return unused;
}

int main(void) {
  for (long left = sysconf(_SC_NPROCESSORS_ONLN); left > 0; --left) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    pthread_join(worker, NULL);
  }
}
