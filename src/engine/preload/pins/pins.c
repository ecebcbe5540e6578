#include "engine/preload/pins/pins.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

static bool ready;
static uint64_t pinned;
static uint64_t varied;
static uint64_t variant;
static uint64_t this_process;
static uint64_t parent_process;
static uint64_t forks;

/// What follows the prefix, or null.
static const char* after(const char* text, const char* prefix) {
  while (*prefix != 0 && *text == *prefix) ++text, ++prefix;
  return *prefix == 0 ? text : 0;
}

static uint64_t take_number(const char** text) {
  uint64_t number = 0;
  while (**text == ' ') ++*text;
  while (**text >= '0' && **text <= '9') number = number * 10 + (uint64_t)(*(*text)++ - '0');
  return number;
}

/// Valgrind's launcher, and any script around it, get the same environment as the program.
static bool is_under_valgrind(const char* preloads) {
  for (; preloads != 0 && *preloads != 0; ++preloads) {
    if (after(preloads, "vgpreload_core") != 0) return true;
  }
  return false;
}

/// On first use, since other libraries' constructors may run before ours.
static void read_settings(void) {
  if (ready || environ == 0) return;
  ready = true;
  bool active = false;
  for (char** entry = environ; *entry != 0; ++entry) {
    const char* value = after(*entry, VARY_PINS_VARIABLE "=");
    if (value != 0) pinned = take_number(&value);
    active = active || is_under_valgrind(after(*entry, "LD_PRELOAD="));
  }
  if (!active) pinned = 0;
  char text[64] = {0};
  const int saved = errno;
  const char* rest =
      pread(VARY_DESCRIPTOR, text, sizeof text - 1, 0) > 0 ? after(text, "samegrind") : 0;
  errno = saved;
  if (rest == 0) return;
  varied = take_number(&rest) & pinned;
  variant = take_number(&rest);
}

static void before_fork(void) { ++forks; }

static void in_child(void) {
  parent_process = this_process;
  this_process = this_process * 31 + forks;
  forks = 0;
}

extern struct Real first_real[] __asm__("__start_reals") __attribute__((visibility("hidden")));
extern struct Real end_of_reals[] __asm__("__stop_reals") __attribute__((visibility("hidden")));

/// All at the start, because a later `dlsym` would free the error that the program has yet to get
/// from `dlerror`.
static void look_up_all(void) {
  static bool done;
  if (done) return;
  done = true;
  const int saved = errno;
  for (struct Real* real = first_real; real != end_of_reals; ++real)
    real->function = dlsym(RTLD_NEXT, real->name);
  dlerror();  // Some are in libraries that this program does not have.
  errno = saved;
}

void look_up(struct Real* real) {
  // This one first, as a look-up that fails calls malloc.
  real->function = dlsym(RTLD_NEXT, real->name);
  look_up_all();
}

__attribute__((constructor)) static void start(void) {
  look_up_all();
  read_settings();
  pthread_atfork(before_fork, 0, in_child);
}

bool is_pinned(int source) {
  read_settings();
  return (pinned >> source & 1) != 0;
}

uint32_t variant_of(int source) {
  read_settings();
  return (varied >> source & 1) != 0 ? (uint32_t)variant : 0;
}

uint64_t mix(uint64_t value) {
  for (int round = 0; round < 3; ++round) {
    value = (value + 0x9e3779b97f4a7c15U) * 0xd1342543de82ef95U;
    value ^= value >> 32;
  }
  return value;
}

uint64_t draw(int source, uint64_t index) {
  return mix(mix((uint64_t)variant_of(source) << 8 | (uint64_t)source) + index);
}

uint64_t process_number(void) { return this_process; }

uint64_t parent_process_number(void) { return parent_process; }
