// For the last layout of runs/layouts.h. What libc spends on a text follows where in its page that
// lies, and no layout can move a program's constants. So libc gets a copy of each at the start of a
// page. The copying is in no total, and libc's work is.
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

enum { MOST_SEGMENTS = 256, LONGEST = 512, PAGE = 4096 };

/// Those of the loaded objects that cannot be written.
static struct { uintptr_t start, size; } segments[MOST_SEGMENTS];
static size_t segments_known;

static int note_segments(struct dl_phdr_info* object, size_t size, void* unused) {
  (void)size, (void)unused;
  for (size_t i = 0; i < object->dlpi_phnum && segments_known < MOST_SEGMENTS; ++i) {
    const ElfW(Phdr)* header = object->dlpi_phdr + i;
    if (header->p_type != PT_LOAD || (header->p_flags & PF_W) != 0) continue;
    segments[segments_known].start = object->dlpi_addr + header->p_vaddr;
    segments[segments_known++].size = header->p_memsz;
  }
  return 0;
}

__attribute__((constructor)) static void start(void) { dl_iterate_phdr(note_segments, 0); }

/// The text itself, unless it is a short constant. It ends after `most` letters, or with `is_ended`
/// at a letter that is 0. The copy is volatile, so that the compiler calls no `memcpy` for it.
static const void* settled(const void* text, size_t letter_size, size_t most, int is_ended,
                           volatile char* copy) {
  size_t segment = 0;
  while (segment < segments_known &&
         (uintptr_t)text - segments[segment].start >= segments[segment].size)
    ++segment;
  if (segment == segments_known) return text;
  for (size_t letter = 0; letter < most; ++letter) {
    if (letter == LONGEST / letter_size) return text;
    int bits = 0;
    for (size_t i = letter * letter_size; i < (letter + 1) * letter_size; ++i)
      bits |= (unsigned char)(copy[i] = ((const char*)text)[i]);
    if (is_ended && bits == 0) break;
  }
  return (const void*)copy;
}

/// The body of a function that stands in for libc's. `SETTLED` is for its arguments.
#define PASS_ON(name, ...)                                 \
  static __typeof__(name)* next;                           \
  if (next == 0) *(void**)&next = dlsym(RTLD_NEXT, #name); \
  _Alignas(PAGE) volatile char copies[2][LONGEST];         \
  return next(__VA_ARGS__)
#define SETTLED(text, index, most) settled(text, sizeof *(text), most, 1, copies[index])

// The parameters have the names that glibc's headers give them.

size_t strlen(const char* s) { PASS_ON(strlen, SETTLED(s, 0, SIZE_MAX)); }

size_t wcslen(const wchar_t* s) { PASS_ON(wcslen, SETTLED(s, 0, SIZE_MAX)); }

int strcmp(const char* s1, const char* s2) {
  PASS_ON(strcmp, SETTLED(s1, 0, SIZE_MAX), SETTLED(s2, 1, SIZE_MAX));
}

int strcasecmp(const char* s1, const char* s2) {
  PASS_ON(strcasecmp, SETTLED(s1, 0, SIZE_MAX), SETTLED(s2, 1, SIZE_MAX));
}

int wcscmp(const wchar_t* s1, const wchar_t* s2) {
  PASS_ON(wcscmp, SETTLED(s1, 0, SIZE_MAX), SETTLED(s2, 1, SIZE_MAX));
}

int strncmp(const char* s1, const char* s2, size_t n) {
  PASS_ON(strncmp, SETTLED(s1, 0, n), SETTLED(s2, 1, n), n);
}

int strncasecmp(const char* s1, const char* s2, size_t n) {
  PASS_ON(strncasecmp, SETTLED(s1, 0, n), SETTLED(s2, 1, n), n);
}

int wcsncmp(const wchar_t* s1, const wchar_t* s2, size_t n) {
  PASS_ON(wcsncmp, SETTLED(s1, 0, n), SETTLED(s2, 1, n), n);
}

int memcmp(const void* s1, const void* s2, size_t n) {
  PASS_ON(memcmp, settled(s1, 1, n, 0, copies[0]), settled(s2, 1, n, 0, copies[1]), n);
}
