// Cause: getrandom in insert
// A hash table with a random seed. Later code reacts to its collisions, at a far higher cost.
#include <stdint.h>
#include <sys/random.h>

#include "work.h"

static uint64_t seed;
static unsigned slots[64];

static OUTLINE unsigned insert(unsigned key) {
  unsigned at = (unsigned)((key * (seed | 1) ^ seed) * 0x9e3779b97f4a7c15U >> 58);
  unsigned collisions = 0;
  for (; slots[at] != 0; ++collisions) at = (at + 1) % 64;  // decides
  slots[at] = key;
  return collisions;
}

static OUTLINE void rebalance(unsigned collisions) {
  for (unsigned i = 0; i < 50 * collisions; ++i) sink += i;
  for (unsigned i = 0; i < collisions; ++i) work();
}

int main(void) {
  if (getrandom(&seed, sizeof seed, 0) != sizeof seed) return 1;
  unsigned collisions = 0;
  for (unsigned key = 1; key <= 48; ++key) collisions += insert(key);
  rebalance(collisions);
  return 0;
}
