// What memory, the kernel and sleeping cost on the imaginary machine of `estimated-time`.
// docs/reference/time.md has the same prices, and says how well they match a real one.
#include "engine/counter/counter.h"
// Valgrind's headers need that one first.
#include <pub_tool_aspacemgr.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_vki.h>
#include <pub_tool_vkiscnums.h>

#include "model/variation_bits.h"

// A processor hides most of what a miss in its first level costs, so the near cache stands for the
// second. It has 512 KiB, and the far one 8 MiB.
enum { NEAR_WAYS = 8, FAR_SETS = 8192, FAR_WAYS = 16 };
enum { FAR_PRICE = 4, MEMORY_PRICE = 20, STREAMED_FAR_PRICE = 1, STREAMED_MEMORY_PRICE = 4 };

ULong blocks_done;
UWord recent_lines[NEAR_SETS];
static UWord near_lines[NEAR_SETS][NEAR_WAYS];
static UWord far_lines[FAR_SETS][FAR_WAYS];

/// Pages that have been used, by the low bits of their numbers.
enum { PAGE_BITS = 12, KNOWN_PAGES = 1 << 16 };
static UInt used_pages[KNOWN_PAGES];

/// Puts the line first in its set. Returns the line itself if it was there, and otherwise the one
/// that it has pushed out, or 0.
static inline UWord touch(UWord* set, UInt ways, UWord line) {
  UWord moved = line;
  for (UInt way = 0; way < ways; ++way) {
    const UWord here = set[way];
    set[way] = moved;
    moved = here;
    if (here == line) break;
  }
  return moved;
}

void on_access(UWord line, UWord count) {
  recent_lines[line % NEAR_SETS] = line;
  const UWord page = line >> (PAGE_BITS - LINE_BITS);
  used_pages[page % KNOWN_PAGES] = (UInt)page;
  if (touch(near_lines[line % NEAR_SETS], NEAR_WAYS, line) == line) return;
  const UWord out = touch(far_lines[line % FAR_SETS], FAR_WAYS, line);
  // A prefetcher follows a walk through memory.
  const Bool is_streamed = recent_lines[(line - 1) % NEAR_SETS] == line - 1 ||
                           recent_lines[(line + 1) % NEAR_SETS] == line + 1;
  // A first use gets the lower price wherever it lies, so that small data may move freely.
  const ULong from_memory = is_streamed || out == 0 ? STREAMED_MEMORY_PRICE : MEMORY_PRICE;
  const ULong from_far = is_streamed ? STREAMED_FAR_PRICE : FAR_PRICE;
  charge((UInt)count, MEMORY_TIME, out == line ? from_far : from_memory);
}

/// The kernel has had to find and clear each page that was used. That is charged as the page is
/// given back, so that it does not matter on how many pages lasting data happens to lie.
static ULong price_of_pages(Addr start, SizeT size) {
  enum { PAGE_PRICE = 250 };
  ULong price = 0;
  for (UWord i = 0; i < VG_MIN(size >> PAGE_BITS, KNOWN_PAGES); ++i) {
    const UWord page = (start >> PAGE_BITS) + i;
    if (used_pages[page % KNOWN_PAGES] != (UInt)page) continue;
    used_pages[page % KNOWN_PAGES] = 0;
    price += PAGE_PRICE;
  }
  return price;
}

/// By descriptor: whether each write waits for the disk.
static Bool is_synchronous[1024];

static ULong price_in_kernel(UInt number, const UWord* arguments, SysRes result) {
  enum { SYNC_PRICE = 500000, SYNC_FLAG = 0x1000 };
  const ULong bytes = sr_isError(result) ? 0 : sr_Res(result);
  Bool* of_argument = &is_synchronous[arguments[0] % sizeof is_synchronous];
  if (number == __NR_close) *of_argument = False;
  if (number == __NR_openat && !sr_isError(result))
    is_synchronous[bytes % sizeof is_synchronous] = (arguments[2] & SYNC_FLAG) != 0;
  // clang-format off
  switch (number) {
    // Without Valgrind, these do not enter the kernel.
    case __NR_clock_gettime: case __NR_gettimeofday: case __NR_time: case __NR_getcpu:
      return 25;
    case __NR_read: case __NR_pread64: case __NR_readv: case __NR_preadv: case __NR_recvfrom:
    case __NR_recvmsg: case __NR_getdents64:
      return 250 + bytes / 16;
    case __NR_write: case __NR_pwrite64: case __NR_writev: case __NR_pwritev:
      return 500 + bytes / 4 + (*of_argument ? SYNC_PRICE : 0);
    case __NR_sendto: case __NR_sendmsg: case __NR_sendfile: case __NR_copy_file_range: case __NR_getrandom:
      return 500 + bytes / 4;
    case __NR_open: case __NR_openat: case __NR_stat: case __NR_lstat: case __NR_newfstatat:
    case __NR_statx: case __NR_access: case __NR_readlink: case __NR_mmap:
    case __NR_mremap: case __NR_mprotect: case __NR_madvise: case __NR_brk:
      return 1000;
    case __NR_munmap:
      return 1000 + price_of_pages(arguments[0], arguments[1]);
    case __NR_creat: case __NR_unlink: case __NR_unlinkat: case __NR_rename: case __NR_renameat:
    case __NR_mkdir: case __NR_rmdir: case __NR_ftruncate: case __NR_socket: case __NR_connect:
      return 5000;
    case __NR_clone: case __NR_clone3: case __NR_fork: case __NR_vfork:
      return bytes == 0 ? 0 : 50000;
    case __NR_fsync: case __NR_fdatasync: case __NR_msync: case __NR_sync: case __NR_syncfs:
      return SYNC_PRICE;
    default:
      return 150;
  }
  // clang-format on
}

/// Of a `timespec`, or with a unit of 1,000 of a `timeval`; 0 if there is none.
static Long nanoseconds_at(UWord address, Long unit) {
  if (!VG_(am_is_valid_for_client)(address, sizeof(struct vki_timespec), VKI_PROT_READ)) return 0;
  const struct vki_timespec* time = (const struct vki_timespec*)address;
  return (time->tv_sec < 1LL << 32 ? time->tv_sec : 1LL << 32) * 1000000000 + time->tv_nsec * unit;
}

/// A deadline or a timer gives 1: only the tracer can price it, and any sleep brings the tracer in.
static Long time_asked_for(UInt number, const UWord* arguments) {
  enum { IS_DEADLINE = 1, FUTEX_COMMAND = 0x7f, MILLISECOND = 1000000 };
  // clang-format off
  switch (number) {
    case __NR_nanosleep:
      return nanoseconds_at(arguments[0], 1);
    case __NR_clock_nanosleep:
      return arguments[1] & IS_DEADLINE ? 1 : nanoseconds_at(arguments[2], 1);
    case __NR_futex:
      return (arguments[1] & FUTEX_COMMAND) == VKI_FUTEX_WAIT ? nanoseconds_at(arguments[3], 1) : 1;
    case __NR_poll:
      return (Long)(Int)arguments[2] * MILLISECOND;
    case __NR_epoll_wait: case __NR_epoll_pwait:
      return (Long)(Int)arguments[3] * MILLISECOND;
    case __NR_ppoll:
      return nanoseconds_at(arguments[2], 1);
    case __NR_select: case __NR_pselect6:
      return nanoseconds_at(arguments[4], number == __NR_select ? 1000 : 1);
    case __NR_timerfd_settime: case __NR_timer_settime: case __NR_setitimer: case __NR_alarm:
    case __NR_rt_sigtimedwait: case __NR_semtimedop:
      return 1;
    default:
      return 0;
  }
  // clang-format on
}

/// So sleeps that overlap, or that lie beside work, count once.
Long idle_time(void) {
  static Long answer;
  if (answer >= 0) answer = system_call(IDLE_TIME_CALL, 0, 0);
  return answer;
}

static struct {
  Long asked;
  ULong blocks_before;
} * waits;

void before_system_call(ThreadId id, UInt number, const UWord* arguments) {
  if (waits == NULL) waits = VG_(calloc)("waits", VG_N_THREADS, sizeof *waits);
  waits[id].asked = time_asked_for(number, arguments);
  waits[id].blocks_before = blocks_done;
}

static Long time_asleep(ThreadId id, UInt number, SysRes result) {
  // A timer's descriptor gives 8 bytes.
  const Bool may_have_waited = waits[id].asked != 0 || number == __NR_futex ||
                               number == __NR_pause || number == __NR_rt_sigsuspend ||
                               (number == __NR_read && sr_Res(result) == 8);
  if (!may_have_waited || running.counts != running.thread->counts) return 0;
  const Long idle = idle_time();
  if (idle >= 0) return idle;
  enum { TRY_AGAIN = 11, TIMED_OUT = 110, FEW_BLOCKS = 20000 };
  const Bool has_run_out = sr_isError(result)
                               ? sr_Err(result) == (number == __NR_futex ? TIMED_OUT : TRY_AGAIN)
                               : number != __NR_futex && sr_Res(result) == 0;
  // A thread that sleeps while another works, as a watchdog does, delays nothing.
  return has_run_out && blocks_done - waits[id].blocks_before < FEW_BLOCKS
             ? VG_MAX(waits[id].asked, 0)
             : 0;
}

void after_system_call(ThreadId id, UInt number, const UWord* arguments, SysRes result) {
  switch_to(id);
  const Handover* handover = running.thread->handover;
  if (handover == NULL) return;
  charge(handover->system_counts, SYSTEM_CALLS, 1);
  if (options.events < EVENTS) return;
  charge(handover->system_counts + 1, KERNEL_TIME, price_in_kernel(number, arguments, result));
  // Go's scheduler sleeps in a goroutine's place.
  if (is_doing_chores(running.thread)) running.counts = running.thread->counts;
  charge(handover->system_counts + 2, SLEEP_TIME, (ULong)time_asleep(id, number, result));
  choose_counts();
}
