// Prints which code glibc selected for each function that it has several variants of:
//   object PATH
//   NAME OFFSET
// samegrind runs this under the profiler, which shows a CPU of its own, once for each setting.
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

static const void* table_of(const struct link_map* library, ElfW(Sxword) tag) {
  for (const ElfW(Dyn)* entry = library->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != tag) continue;
    // The loader has relocated the entry, except where the dynamic section is read-only.
    const ElfW(Addr) address = entry->d_un.d_ptr;
    return (const void*)(address < library->l_addr ? library->l_addr + address : address);
  }
  return NULL;
}

// Only the hash table tells how many symbols there are: its last chain ends with the last one.
static uint32_t symbol_count(const uint32_t* gnu_hash) {
  const uint32_t bucket_count = gnu_hash[0];
  const uint32_t first_hashed = gnu_hash[1];
  const uint32_t* buckets = gnu_hash + 4 + gnu_hash[2] * (sizeof(ElfW(Addr)) / sizeof(uint32_t));
  const uint32_t* chains = buckets + bucket_count;
  uint32_t last = first_hashed;
  for (uint32_t i = 0; i < bucket_count; ++i) {
    if (buckets[i] > last) last = buckets[i];
  }
  while ((chains[last - first_hashed] & 1U) == 0) ++last;
  return last + 1;
}

static int print_selection(const char* soname) {
  void* handle = dlopen(soname, RTLD_NOW);
  struct link_map* library = NULL;
  if (handle == NULL || dlinfo(handle, RTLD_DI_LINKMAP, &library) != 0) return 1;
  const ElfW(Sym)* symbols = table_of(library, DT_SYMTAB);
  const char* names = table_of(library, DT_STRTAB);
  const uint32_t* gnu_hash = table_of(library, DT_GNU_HASH);
  if (symbols == NULL || names == NULL || gnu_hash == NULL) return 1;

  printf("object %s\n", library->l_name);
  const uint32_t count = symbol_count(gnu_hash);
  for (uint32_t i = 0; i < count; ++i) {
    const char* name = names + symbols[i].st_name;
    if (ELF64_ST_TYPE(symbols[i].st_info) != STT_GNU_IFUNC || name[0] == '_') continue;
    const ElfW(Addr) code = (ElfW(Addr))dlsym(handle, name);
    // `time` and `gettimeofday` may resolve into the vDSO, which says nothing of the CPU.
    if (code >= library->l_addr && code < (ElfW(Addr))library->l_ld) {
      printf("%s %lx\n", name, (unsigned long)(code - library->l_addr));
    }
  }
  return 0;
}

// The words of features that a program can ask for by itself.
static void print_cpuid(void) {
#if defined(__x86_64__) || defined(__i386__)
  unsigned basic[4] = {0};
  unsigned extended[4] = {0};
  __get_cpuid(1, &basic[0], &basic[1], &basic[2], &basic[3]);
  __get_cpuid_count(7, 0, &extended[0], &extended[1], &extended[2], &extended[3]);
  printf("cpuid %08x.%08x.%08x.%08x\n", basic[2], basic[3], extended[1], extended[2]);
#endif
}

int main(void) {
  print_cpuid();
  return print_selection(LIBC_SO) || print_selection(LIBM_SO);
}
