// What a child translates dies with it, and translating is most of what a small case costs. So the
// children of a start that serves forks note the blocks that they translate, and before the next
// fork their parent translates those that two of them have needed. That changes no count.
#include "engine/counter/counter.h"
#include "engine/preload/start.h"

// Valgrind's headers need that one first.
#include <pub_tool_aspacemgr.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_oset.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>

// Valgrind's core has these, but does not declare them for tools.
Bool VG_(translate)(ThreadId id, Addr address, Bool is_trial, Int verbosity, ULong blocks,
                    Bool may_redirect);
Bool VG_(search_transtab)(Addr* code, void* sector, void* entry, Addr address, Bool caches);

Bool is_served;

enum { MOST_NOTED = 1 << 16 };

/// It is shared with all children.
static struct {
  UWord size;
  Addr addresses[MOST_NOTED];
} * noted;

static Bool is_translating_ahead;

static void share_notes(void) {
  const SysRes mapped = VG_(am_mmap_anon_float_valgrind)(sizeof *noted);
  if (sr_isError(mapped)) return;
  register UWord flags __asm__("r10") = VKI_MAP_SHARED | VKI_MAP_FIXED | VKI_MAP_ANONYMOUS;
  register UWord offset __asm__("r9") = 0;
  Long result = __NR_mmap;
  __asm__ volatile("syscall"
                   : "+a"(result)
                   : "D"(sr_Res(mapped)), "S"(sizeof *noted), "d"(VKI_PROT_READ | VKI_PROT_WRITE),
                     "r"(flags), "r"(offset)
                   : "rcx", "r11", "memory");
  if (result > 0) noted = (void*)result;
}

/// The tracer calls this, while the parent waits in its `clone`.
static void prepare_fork(void) {
  static OSet* seen;
  if (seen == NULL) {
    seen = VG_(OSetWord_Create)(VG_(malloc), "seen", VG_(free));
    share_notes();
  }
  if (noted == NULL) return;
  is_translating_ahead = True;
  for (UWord i = 0; i < VG_MIN(noted->size, MOST_NOTED); ++i) {
    const Addr address = noted->addresses[i];
    const NSegment* segment = VG_(am_find_nsegment)(address);
    // The child may have loaded a library there.
    if (segment == NULL || segment->kind != SkFileC || !segment->hasX) continue;
    if (!VG_(OSetWord_Contains)(seen, address)) {
      VG_(OSetWord_Insert)(seen, address);
    } else if (!VG_(search_transtab)(NULL, NULL, NULL, address, False)) {
      VG_(translate)(VG_(get_running_tid)(), address, False, 0, blocks_done, True);
    }
  }
  is_translating_ahead = False;
  noted->size = 0;
}

void begin_serving(void) {
  is_served = True;
  system_call(__NR_getpid, FORK_MARK + MOMENT_COUNTER, (UWord)prepare_fork);
}

void note_translation(Addr address, const Function* function) {
  // Code without a symbol is named after the way that led into it, which is the child's own.
  if (noted == NULL || is_translating_ahead || (function->is_unnamed && !function->is_stub)) return;
  const UWord index = noted->size++;
  if (index < MOST_NOTED) noted->addresses[index] = address;
}
