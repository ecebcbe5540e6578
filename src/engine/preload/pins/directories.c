// The order of a directory's entries: by name when pinned, and reversed or shuffled in a variant.
#include <dirent.h>
#include <stddef.h>
#include <sys/mman.h>

#include "engine/preload/pins/pins.h"

_Static_assert(sizeof(struct dirent) == sizeof(struct dirent64), "one kind of entry serves both");

struct Entry {
  uint64_t rank;
  struct dirent64 entry;
};

/// Mapped, so that the heap stays as the program would have it.
struct Listing {
  struct Listing* next;
  DIR* stream;
  size_t capacity;
  size_t count;
  size_t given;
  struct Entry entries[];
};

static struct Listing* listings;
static bool locked;

static void lock(void) {
  while (__atomic_test_and_set(&locked, __ATOMIC_ACQUIRE)) {
  }
}

static size_t bytes_for(size_t capacity) {
  return sizeof(struct Listing) + capacity * sizeof(struct Entry);
}

/// Takes the stream's listing out of the list; null if it has none.
static struct Listing* take(DIR* stream) {
  lock();
  struct Listing** link = &listings;
  while (*link != 0 && (*link)->stream != stream) link = &(*link)->next;
  struct Listing* listing = *link;
  if (listing != 0) *link = listing->next;
  __atomic_clear(&locked, __ATOMIC_RELEASE);
  return listing;
}

static void put_back(struct Listing* listing) {
  lock();
  listing->next = listings;
  listings = listing;
  __atomic_clear(&locked, __ATOMIC_RELEASE);
}

static void forget(DIR* stream) {
  struct Listing* listing = take(stream);
  if (listing != 0) munmap(listing, bytes_for(listing->capacity));
}

static bool comes_before(const struct Entry* a, const struct Entry* b) {
  if (a->rank != b->rank) return a->rank < b->rank;
  const char* x = a->entry.d_name;
  const char* y = b->entry.d_name;
  while (*x != 0 && *x == *y) ++x, ++y;
  return variant_of(VARY_DIRECTORY_ORDER) == 1 ? *x > *y : *x < *y;
}

/// Shell's sort, because `qsort` allocates.
static void sort(struct Entry* entries, size_t count) {
  for (size_t gap = count / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
    for (size_t i = gap; i < count; ++i) {
      const struct Entry moved = entries[i];
      size_t at = i;
      for (; at >= gap && comes_before(&moved, &entries[at - gap]); at -= gap)
        entries[at] = entries[at - gap];
      entries[at] = moved;
    }
  }
}

static void copy_entry(const struct dirent64* from, struct Entry* to) {
  to->entry.d_ino = from->d_ino;
  to->entry.d_reclen = from->d_reclen;
  to->entry.d_type = from->d_type;
  uint64_t hash = draw(VARY_DIRECTORY_ORDER, 0);
  for (size_t i = 0; from->d_name[i] != 0 && i + 1 < sizeof to->entry.d_name; ++i) {
    to->entry.d_name[i] = from->d_name[i];
    hash = mix(hash + (unsigned char)from->d_name[i]);
  }
  to->rank = variant_of(VARY_DIRECTORY_ORDER) > 1 ? hash : 0;
}

/// Null, with `errno` set, if memory runs out.
static struct Listing* read_whole(DIR* stream) {
  enum { first_capacity = 64 };
  struct Listing* listing = mmap(0, bytes_for(first_capacity), PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (listing == MAP_FAILED) return 0;
  listing->stream = stream;
  listing->capacity = first_capacity;
  for (const struct dirent64* entry = 0; (entry = REAL(readdir64)(stream)) != 0;) {
    if (listing->count == listing->capacity) {
      listing =
          mremap(listing, bytes_for(listing->count), bytes_for(2 * listing->count), MREMAP_MAYMOVE);
      if (listing == MAP_FAILED) return 0;
      listing->capacity *= 2;
    }
    copy_entry(entry, &listing->entries[listing->count++]);
  }
  sort(listing->entries, listing->count);
  return listing;
}

EXPORTED struct dirent64* readdir64(DIR* dirp) {
  if (!is_pinned(VARY_DIRECTORY_ORDER)) return REAL(readdir64)(dirp);
  struct Listing* listing = take(dirp);
  if (listing == 0) listing = read_whole(dirp);
  if (listing == 0) return 0;
  put_back(listing);
  return listing->given < listing->count ? &listing->entries[listing->given++].entry : 0;
}

EXPORTED struct dirent* readdir(DIR* dirp) { return (struct dirent*)readdir64(dirp); }

EXPORTED long telldir(DIR* dirp) {
  if (!is_pinned(VARY_DIRECTORY_ORDER)) return REAL(telldir)(dirp);
  struct Listing* listing = take(dirp);
  if (listing == 0) return 0;
  put_back(listing);
  return (long)listing->given;
}

EXPORTED void seekdir(DIR* dirp, long pos) {
  struct Listing* listing = take(dirp);
  if (listing == 0) {
    REAL(seekdir)(dirp, pos);
    return;
  }
  listing->given = (size_t)pos;
  put_back(listing);
}

EXPORTED void rewinddir(DIR* dirp) {
  forget(dirp);
  REAL(rewinddir)(dirp);
}

EXPORTED int closedir(DIR* dirp) {
  forget(dirp);
  return REAL(closedir)(dirp);
}
