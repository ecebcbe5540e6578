// Prints which code glibc selected for each function that it has several variants of:
//   cpuid WORDS
//   object PATH
//   NAME OFFSET
//   @RESOLVER OFFSET    the same by the resolver's offset, also for what has no public name
// Without arguments, that is for the processor as it is, which under the profiler is the
// profiler's. Arguments are states of glibc's features, as engine/valgrind/features.h has them:
// first this process's own, and then each one to print a selection for.
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#include <sys/platform/x86.h>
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

#if defined(__x86_64__)
static void print_choice(const struct link_map* library, ElfW(Addr) resolver) {
  const ElfW(Addr) code = ((ElfW(Addr)(*)(void))(library->l_addr + resolver))();
  if (code >= library->l_addr && code < (ElfW(Addr))library->l_ld)
    printf("@%lx %lx\n", (unsigned long)resolver, (unsigned long)(code - library->l_addr));
}

// Those through which the library calls its own functions.
static void print_inner_choices(const struct link_map* library, ElfW(Sxword) table,
                                ElfW(Sxword) size) {
  const ElfW(Rela)* relocations = table_of(library, table);
  for (const ElfW(Dyn)* entry = library->l_ld; entry->d_tag != DT_NULL; ++entry) {
    for (size_t i = 0; entry->d_tag == size && i < entry->d_un.d_val / sizeof *relocations; ++i) {
      if (ELF64_R_TYPE(relocations[i].r_info) == R_X86_64_IRELATIVE)
        print_choice(library, (ElfW(Addr))relocations[i].r_addend);
    }
  }
}
#endif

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
#if defined(__x86_64__)
  print_inner_choices(library, DT_RELA, DT_RELASZ);
  print_inner_choices(library, DT_JMPREL, DT_PLTRELSZ);
  for (uint32_t i = 0; i < count; ++i) {
    if (ELF64_ST_TYPE(symbols[i].st_info) == STT_GNU_IFUNC && symbols[i].st_shndx != SHN_UNDEF &&
        strstr(names + symbols[i].st_name, "time") == NULL)
      print_choice(library, symbols[i].st_value);
  }
#endif
  for (uint32_t i = 0; i < count; ++i) {
    const char* name = names + symbols[i].st_name;
    if (ELF64_ST_TYPE(symbols[i].st_info) != STT_GNU_IFUNC || name[0] == '_') continue;
    // These two follow the vDSO, which says nothing of the CPU.
    if (strcmp(name, "time") == 0 || strcmp(name, "gettimeofday") == 0) continue;
    const ElfW(Addr) code = (ElfW(Addr))dlsym(handle, name);
    if (code >= library->l_addr && code < (ElfW(Addr))library->l_ld) {
      printf("%s %lx\n", name, (unsigned long)(code - library->l_addr));
    }
  }
  return 0;
}

#if defined(__x86_64__) || defined(__i386__)

// The words of features that a program can ask for by itself.
static void print_cpuid(void) {
  unsigned basic[4] = {0};
  unsigned extended[4] = {0};
  __get_cpuid(1, &basic[0], &basic[1], &basic[2], &basic[3]);
  __get_cpuid_count(7, 0, &extended[0], &extended[1], &extended[2], &extended[3]);
  printf("cpuid %08x.%08x.%08x.%08x\n", basic[2], basic[3], extended[1], extended[2]);
}

// Compares glibc's features with the state, or overwrites them. Returns 0 if they are then equal.
// Each leaf has four words from the processor and four active ones; the preferred bits come last.
static int hold_features(char* state, int overwrite) {
  unsigned* const first = (unsigned*)__x86_get_cpuid_feature_leaf(0);
  const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
  for (unsigned i = 0; *state != '\0'; ++i) {
    const unsigned value = (unsigned)strtoul(state, &state, 16);
    const int is_last = *state == '\0';
    if (!is_last && *state++ != ',') return 1;
    unsigned* const word = first + (size_t)(i / 4) * 8 + (is_last ? 0 : 4 + i % 4);
    if (*word == value) continue;
    if (!overwrite ||
        mprotect((void*)((uintptr_t)word / page * page), page, PROT_READ | PROT_WRITE) != 0)
      return 1;
    *word = value;
  }
  return 0;
}

#else

static void print_cpuid(void) { printf("cpuid \n"); }
static int hold_features(char* state, int overwrite) { return state != NULL || overwrite; }

#endif

// `dlsym` asks the function's resolver anew each time.
static int print_all(void) {
  print_cpuid();
  return print_selection(LIBC_SO) || print_selection(LIBM_SO);
}

int main(int argc, char** argv) {
  if (argc == 1) return print_all();
  // Loading binds code for good, so it must see the real processor.
  if (dlopen(LIBM_SO, RTLD_NOW) == NULL || hold_features(argv[1], 0)) return 1;
  for (int i = 2; i < argc; ++i) {
    if (hold_features(argv[i], 1) || print_all()) return 1;
  }
  return 0;
}
