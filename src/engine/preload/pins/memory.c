// Where the heap and the stack lie, and what fresh heap holds.
#include <alloca.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/preload/pins/pins.h"

static uint64_t next_for_layout(void) {
  static uint64_t drawn;
  return draw(VARY_HEAP_LAYOUT, __atomic_fetch_add(&drawn, 1, __ATOMIC_RELAXED));
}

/// Before the first allocation, which another library's constructor may make.
static void shift_heap(void) {
  static bool shifted;
  if (shifted || !is_pinned(VARY_HEAP_LAYOUT)) return;
  shifted = true;
  // An increment of 0 would take another path in libc.
  sbrk(16 + (variant_of(VARY_HEAP_LAYOUT) == 0 ? 0 : 16 * (intptr_t)(next_for_layout() % 16384)));
}

/// Leaves a few free chunks of this size, so that later allocations come in another order.
/// `calloc` does not look into glibc's cache of seven chunks, so there must be more, and its own.
static void scatter(size_t size, bool zeroed) {
  enum { most = 10, largest = 64 << 10 };
  // Every other variant only shifts, which keeps the order and the distances.
  if (variant_of(VARY_HEAP_LAYOUT) % 2 == 0 || size > largest) return;
  void* spare[most];
  const uint64_t count = next_for_layout() % (most + 1);
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t other = next_for_layout() % (i + 1);
    spare[i] = zeroed ? REAL(calloc)(1, size) : REAL(malloc)(size);
    void* swapped = spare[other];
    spare[other] = spare[i];
    spare[i] = swapped;
  }
  for (uint64_t i = 0; i < count; ++i) free(spare[i]);
}

/// Only a block's beginning, since each byte costs time under the profiler.
static void* filled(void* block, size_t from, size_t size) {
  enum { most = 16 << 10 };
  if (block == 0 || from >= size || !is_pinned(VARY_HEAP_CONTENTS)) return block;
  const uint32_t variant = variant_of(VARY_HEAP_CONTENTS);
  const uint64_t plain[] = {0, UINT64_MAX, 0x0101010101010101U};
  const uint64_t word = variant < 3 ? plain[variant] : draw(VARY_HEAP_CONTENTS, 0);
  unsigned char* at = (unsigned char*)block + from;
  const unsigned char* end = at + (size - from < most ? size - from : most);
  for (; end - at >= 8; at += 8) __builtin_memcpy(at, &word, 8);
  for (; at < end; ++at) *at = (unsigned char)word;
  return block;
}

static void prepare(size_t size) {
  shift_heap();
  scatter(size, false);
}

EXPORTED void* malloc(size_t size) {
  prepare(size);
  return filled(REAL(malloc)(size), 0, size);
}

EXPORTED void* calloc(size_t nmemb, size_t size) {
  shift_heap();
  scatter(nmemb * size, true);
  return REAL(calloc)(nmemb, size);
}

EXPORTED void* realloc(void* ptr, size_t size) {
  if (ptr == 0) prepare(size);
  const size_t kept = ptr != 0 && is_pinned(VARY_HEAP_CONTENTS) ? malloc_usable_size(ptr) : 0;
  return filled(REAL(realloc)(ptr, size), kept, size);
}

EXPORTED void* aligned_alloc(size_t alignment, size_t size) {
  prepare(size);
  return filled(REAL(aligned_alloc)(alignment, size), 0, size);
}

EXPORTED int posix_memalign(void** memptr, size_t alignment, size_t size) {
  prepare(size);
  const int error = REAL(posix_memalign)(memptr, alignment, size);
  if (error == 0) filled(*memptr, 0, size);
  return error;
}

typedef int StartMain(void* main, int argc, char** argv, void* init, void* fini, void* loader_fini,
                      void* stack_end);
EXPORTED StartMain start_main __asm__("__libc_start_main");

/// The stack begins below the environment. This moves it on to a round address, so that the
/// environment's size no longer matters to it, and from there by the variant.
int start_main(void* main, int argc, char** argv, void* init, void* fini, void* loader_fini,
               void* stack_end) {
  enum { round = 64 << 10, page = 4 << 10 };
  size_t gap = 16;
  if (is_pinned(VARY_STACK_ALIGNMENT)) {
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    const uint32_t variant = variant_of(VARY_STACK_ALIGNMENT);
    // Valgrind's stack ends a page above a round address, so half a round keeps clear of that edge.
    gap = here - ((here - round / 2) & ~(uintptr_t)(round - 1));
    // Four variants in a row meet every alignment within a cache line.
    if (variant != 0)
      gap += (size_t)16 * (variant % 4) + 64 * (1 + draw(VARY_STACK_ALIGNMENT, 0) % 256);
  }
  volatile char* room = alloca(gap);
  for (size_t left = gap; left > 0; left -= left < page ? left : page) room[left - 1] = 0;
  const int status = REAL_SYMBOL(StartMain*, "__libc_start_main")(main, argc, argv, init, fini,
                                                                  loader_fini, stack_end);
  return status + room[gap - 1];
}
