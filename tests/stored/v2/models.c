// A program that asks the processor, for the stored files that have CPU models.
static volatile int sink;

__attribute__((noinline)) static int sum(int count) {
  for (int i = 0; i < count; ++i) sink += i;
  return 0;
}

__attribute__((noinline)) static int sum_wide(void) { return sum(800); }

int main(void) { return __builtin_cpu_supports("avx2") ? sum_wide() : sum(900); }
