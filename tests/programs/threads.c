// Each thread has a fixed share of the work, so the calls do not depend on the schedule.
#include <pthread.h>
#include <stdio.h>

#include "inlining.h"

enum { thread_count = 3, share = 200 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned long total = 0;

INLINE unsigned next_term(unsigned term) { return term % 2 == 0 ? term / 2 : 3 * term + 1; }

OUTLINE unsigned steps_to_one(unsigned term) {
  unsigned steps = 0;
  for (; term != 1; term = next_term(term)) ++steps;
  return steps;
}

OUTLINE void add_to_total(unsigned steps) {
  pthread_mutex_lock(&mutex);
  total += steps;
  pthread_mutex_unlock(&mutex);
}

OUTLINE void* work(void* first_term) {
  const unsigned first = *(const unsigned*)first_term;
  for (unsigned i = 0; i < share; ++i) add_to_total(steps_to_one(first + i));
  return NULL;
}

int main(void) {
  pthread_t threads[thread_count];
  unsigned first_terms[thread_count];
  for (unsigned i = 0; i < thread_count; ++i) {
    first_terms[i] = 1 + i * share;
    if (pthread_create(&threads[i], NULL, work, &first_terms[i]) != 0) return 1;
  }
  for (unsigned i = 0; i < thread_count; ++i) pthread_join(threads[i], NULL);
  printf("%lu\n", total);
  return 0;
}
