// `getrandom` and its relatives, the random devices, and AT_RANDOM.
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "engine/preload/pins/pins.h"

static uint64_t next_random(void) {
  static uint64_t drawn;
  return draw(VARY_GETRANDOM,
              __atomic_fetch_add(&drawn, 1, __ATOMIC_RELAXED) + (process_number() << 40));
}

void fill_with_random(void* buffer, uint64_t size) {
  unsigned char* bytes = buffer;
  uint64_t word = 0;
  for (uint64_t i = 0; i < size; ++i, word >>= 8) {
    if (i % 8 == 0) word = next_random();
    bytes[i] = (unsigned char)word;
  }
}

/// The loader has taken its stack guard from these bytes by now.
__attribute__((constructor)) static void pin_at_random(void) {
  unsigned char* bytes = (unsigned char*)getauxval(AT_RANDOM);
  if (bytes == 0 || !is_pinned(VARY_AT_RANDOM)) return;
  for (unsigned i = 0; i < 16; ++i) bytes[i] = (unsigned char)draw(VARY_AT_RANDOM, i);
}

EXPORTED ssize_t getrandom(void* buffer, size_t length, unsigned flags) {
  if (!is_pinned(VARY_GETRANDOM)) return REAL(getrandom)(buffer, length, flags);
  fill_with_random(buffer, length);
  return (ssize_t)length;
}

EXPORTED int getentropy(void* buffer, size_t length) {
  if (!is_pinned(VARY_GETRANDOM) || length > 256) return REAL(getentropy)(buffer, length);
  fill_with_random(buffer, length);
  return 0;
}

#if __GLIBC_PREREQ(2, 36)
EXPORTED uint32_t arc4random(void) {
  return is_pinned(VARY_GETRANDOM) ? (uint32_t)next_random() : REAL(arc4random)();
}

EXPORTED void arc4random_buf(void* buf, size_t size) {
  if (is_pinned(VARY_GETRANDOM)) {
    fill_with_random(buf, size);
  } else {
    REAL(arc4random_buf)(buf, size);
  }
}

EXPORTED uint32_t arc4random_uniform(uint32_t upper_bound) {
  if (!is_pinned(VARY_GETRANDOM)) return REAL(arc4random_uniform)(upper_bound);
  return upper_bound == 0 ? 0 : (uint32_t)(next_random() % upper_bound);
}
#endif

/// libstdc++'s `std::random_device` asks the processor, and no function of libc.
#define RANDOM_DEVICE "_ZNSt13random_device9_M_getvalEv"
EXPORTED unsigned random_device_value(void* device) __asm__(RANDOM_DEVICE);
unsigned random_device_value(void* device) {
  if (is_pinned(VARY_GETRANDOM)) return (unsigned)next_random();
  return REAL_SYMBOL(unsigned (*)(void*), RANDOM_DEVICE)(device);
}

static bool equals(const char* a, const char* b) {
  while (*a != 0 && *a == *b) ++a, ++b;
  return *a == *b;
}

static bool is_random_device(const char* volatile path) {
  return path != 0 && is_pinned(VARY_GETRANDOM) &&
         (equals(path, "/dev/urandom") || equals(path, "/dev/random"));
}

/// A file of repeatable bytes, since stdio's reads cannot be intercepted.
static int open_random_device(int flags) {
  enum { piece = 512, pieces = 256 };
  const int fd = memfd_create("urandom", (flags & O_CLOEXEC) != 0 ? MFD_CLOEXEC : 0);
  uint64_t words[piece];
  uint64_t state = next_random();
  for (off_t i = 0; fd >= 0 && i < pieces; ++i) {
    for (int w = 0; w < piece; ++w) words[w] = mix(++state);
    if (pwrite(fd, words, sizeof words, i * (off_t)sizeof words) < 0) break;
  }
  return fd;
}

static bool reads_random_device(const char* path, int flags) {
  return (flags & O_ACCMODE) == O_RDONLY && is_random_device(path);
}

static mode_t mode_of(int flags, va_list more) {
  return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(more, mode_t) : 0;
}

#define OPEN(name, parameters, ...)                                         \
  EXPORTED int name parameters {                                            \
    va_list more;                                                           \
    va_start(more, oflag);                                                  \
    const mode_t mode = mode_of(oflag, more);                               \
    va_end(more);                                                           \
    if (reads_random_device(file, oflag)) return open_random_device(oflag); \
    return REAL(name)(__VA_ARGS__, mode);                                   \
  }
OPEN(open, (const char* file, int oflag, ...), file, oflag)
OPEN(open64, (const char* file, int oflag, ...), file, oflag)
OPEN(openat, (int fd, const char* file, int oflag, ...), fd, file, oflag)
OPEN(openat64, (int fd, const char* file, int oflag, ...), fd, file, oflag)

// What `_FORTIFY_SOURCE` calls instead.
EXPORTED int fortified_open(const char* file, int flags) __asm__("__open_2");
EXPORTED int fortified_open64(const char* file, int flags) __asm__("__open64_2");
int fortified_open(const char* file, int flags) { return open(file, flags, 0); }
int fortified_open64(const char* file, int flags) { return open64(file, flags, 0); }

EXPORTED FILE* fopen(const char* filename, const char* modes) {
  if (modes[0] == 'r' && is_random_device(filename)) return fdopen(open_random_device(0), "r");
  return REAL(fopen)(filename, modes);
}

EXPORTED FILE* fopen64(const char* filename, const char* modes) {
  if (modes[0] == 'r' && is_random_device(filename)) return fdopen(open_random_device(0), "r");
  return REAL(fopen64)(filename, modes);
}
