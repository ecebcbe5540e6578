// Jobs that can be done in two ways, for the benchmark `estimate`. `pairs JOB WAY` does one, and
// `pairs` lists the jobs. Some are meant to be hard for an estimate that knows only instructions,
// caches and system calls.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static volatile uint64_t sink;

static uint32_t draw(void) {
  static uint64_t state = 1;
  return (uint32_t)((state = state * 6364136223846793005U + 1442695040888963407U) >> 33U);
}

static uint32_t* drawn(size_t count) {
  uint32_t* numbers = malloc(count * sizeof *numbers);
  for (size_t i = 0; i < count; ++i) numbers[i] = draw();
  return numbers;
}

static void walk(int way, size_t side, int rounds) {
  uint32_t* grid = drawn(side * side);
  const size_t across = way ? side : 1;
  const size_t down = way ? 1 : side;
  uint64_t sum = 0;
  for (size_t i = 0; i < side * rounds; ++i) {
    for (size_t k = 0; k < side; ++k) sum += grid[i % side * down + k * across];
  }
  sink = sum;
  free(grid);
}

static void columns(int way) { walk(way, 2048, 4); }
static void small_columns(int way) { walk(way, 512, 60); }

static void look_up(size_t size, int is_scattered) {
  uint32_t* table = drawn(1U << 23U);
  const uint32_t scatter = is_scattered ? UINT32_MAX : 0;
  uint64_t sum = 0;
  for (uint32_t i = 0; i < 8000000; ++i) sum += table[(i + (draw() & scatter)) & (size - 1)];
  sink = sum;
  free(table);
}

static void scattered_reads(int way) { look_up(1U << 23U, way); }
static void larger_table(int way) { look_up(way ? 1U << 23U : 1U << 12U, 1); }

static void linked_list(int way) {
  enum { NODES = 1 << 21 };
  uint32_t* next = drawn(NODES);
  for (uint32_t i = 0; i < NODES; ++i) next[i] = (i * (way ? 1000005U : 1U) + 1) % NODES;
  for (uint32_t i = 0, at = 0; i < 2 * NODES; ++i) sink = at = next[at];
  free(next);
}

static void wider_records(int way) {
  const size_t width = way ? 16 : 1;
  uint32_t* fields = drawn(1U << 22U);
  uint64_t sum = 0;
  for (size_t i = 0; i < 60U << 18U; ++i) sum += fields[i % (1U << 18U) * width];
  sink = sum;
  free(fields);
}

static int scratch_file(void) { return open("scratch", O_RDWR | O_CREAT | O_TRUNC, 0600); }

static void unbuffered_writes(int way) {
  FILE* file = fdopen(scratch_file(), "w");
  if (way) setvbuf(file, NULL, _IONBF, 0);
  for (int i = 0; i < 50000; ++i) fprintf(file, "%d\n", i);
  fclose(file);
}

static void small_reads(int way) {
  static char bytes[1 << 22];
  const int file = scratch_file();
  sink = write(file, bytes, sizeof bytes);
  const size_t size = way ? 64 : 65536;
  for (size_t at = 0; at < sizeof bytes; at += size)
    sink = pread(file, bytes + at, size, (off_t)at);
}

static void work(int amount) {
  for (int i = 0; i < amount; ++i) sink = draw();
}

static void syncs(int way) {
  const int file = scratch_file();
  for (int i = 0; i < 40; ++i) {
    work(100000);
    sink = write(file, "x", 1) + (way ? fsync(file) : 0);
  }
}

static void longer_sleep(int way) {
  work(4000000);
  usleep(way ? 30000 : 10000);
}

static void stats(int way) {
  struct stat status;
  for (int i = 0; i < 40000; ++i) way ? sink = stat(".", &status) : (work(60), 0);
}

static void reopening(int way) {
  const int kept = scratch_file();
  for (int i = 0; i < 20000; ++i) {
    const int file = way ? open("scratch", O_RDONLY) : kept;
    sink = lseek(file, 0, SEEK_END) + (way ? close(file) : 0);
  }
}

static void allocations(int way) {
  for (int i = 0; i < 2000000; ++i) {
    volatile char local[64];
    volatile char* room = way ? malloc(64) : local;
    room[i % 64] = 1;
    if (way) free((void*)room);
  }
}

static void fresh_pages(int way) {
  enum { SIZE = 40 << 20 };
  volatile char* block = malloc(SIZE);
  for (int round = 0; round < 4; ++round) {
    for (size_t at = 0; at < SIZE; at += 64) block[at] = 1;
    if (way) free((void*)block), block = malloc(SIZE);
  }
  free((void*)block);
}

static char from[1 << 16], to[1 << 16];

static void repeated_copy(int way) {
  for (int round = 0; round < 400; ++round) {
    char* source = from;
    char* target = to;
    size_t size = sizeof to;
    if (way) __asm__ volatile("rep movsb" : "+S"(source), "+D"(target), "+c"(size)::"memory");
    for (size_t at = 0; at < size / 4; ++at) ((volatile uint32_t*)to)[at] = ((uint32_t*)from)[at];
  }
}

static void bytewise_copy(int way) {
  for (int round = 0; round < 400; ++round) {
    for (size_t at = 0; way && at < sizeof to; ++at) ((volatile char*)to)[at] = from[at];
    for (size_t at = 0; !way && at < sizeof to; at += 1024)
      memmove(to + at, from + at, 1024 - sink % 1);
  }
}

static void repeated_length(int way) {
  char* volatile text = memset(from, 'x', 4000);
  for (int round = 0; round < 100; ++round) {
    const size_t length = strlen(text);
    for (size_t at = 0; at < (way ? strlen(text) : length); ++at) sink += text[at];
  }
}

static int compare(const void* a, const void* b) {
  return (*(const uint32_t*)a > *(const uint32_t*)b) - (*(const uint32_t*)a < *(const uint32_t*)b);
}

static void linear_search(int way) {
  uint32_t* numbers = drawn(1000);
  qsort(numbers, 1000, sizeof *numbers, compare);
  for (int i = 0; i < 100000; ++i) {
    const uint32_t* wanted = numbers + draw() % 1000;
    const uint32_t* found =
        way ? numbers : bsearch(wanted, numbers, 1000, sizeof *numbers, compare);
    while (*found != *wanted) ++found;
    sink = *found;
  }
  free(numbers);
}

static void formatting(int way) {
  for (uint32_t i = 0; i < 300000; ++i) {
    if (way) snprintf(to, 16, "%u", i);
    for (uint32_t rest = way ? 0 : i, at = 0; rest != 0; rest /= 10)
      ((volatile char*)to)[at++] = (char)('0' + rest % 10);
  }
}

static void more_work(int way) { work(way ? 13000000 : 10000000); }

static void division(int way) {
  const uint64_t by = 1024 + sink;
  uint64_t value = 1;
  for (uint64_t i = 0; i < 5000000; ++i)
    sink = value = way ? (value + (i << 40U)) % by : (value + (i << 40U)) & (by - 1);
}

static void unsorted_branches(int way) {
  enum { COUNT = 100000 };
  uint32_t* numbers = drawn(COUNT);
  for (uint32_t i = 0; i < COUNT; ++i) numbers[i] = way ? numbers[i] : i / 1000;
  for (int i = 0; i < 80 * COUNT; ++i) {
    if (numbers[i % COUNT] & 1U) sink = i;
  }
  free(numbers);
}

static void atomic_counter(int way) {
  for (int i = 0; i < 5000000; ++i) way ? __atomic_fetch_add(&sink, 1, __ATOMIC_SEQ_CST) : ++sink;
}

#define JOB(name) \
  { #name, name }
static const struct {
  const char* name;
  void (*run)(int way);
} jobs[] = {JOB(columns),           JOB(small_columns),   JOB(scattered_reads),
            JOB(larger_table),      JOB(linked_list),     JOB(wider_records),
            JOB(unbuffered_writes), JOB(small_reads),     JOB(syncs),
            JOB(longer_sleep),      JOB(stats),           JOB(reopening),
            JOB(allocations),       JOB(fresh_pages),     JOB(repeated_copy),
            JOB(bytewise_copy),     JOB(repeated_length), JOB(linear_search),
            JOB(formatting),        JOB(more_work),       JOB(division),
            JOB(unsorted_branches), JOB(atomic_counter)};

int main(int argc, char** argv) {
  for (size_t i = 0; i < sizeof jobs / sizeof *jobs; ++i) {
    if (argc < 3) puts(jobs[i].name);
    if (argc == 3 && strcmp(argv[1], jobs[i].name) == 0) jobs[i].run(argv[2][0] == '1');
  }
}
