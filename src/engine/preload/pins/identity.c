// Process and thread ids, and the number of processors.
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "engine/preload/pins/pins.h"

/// Made-up ids lie above all that the kernel hands out, so that a signal which we fail to redirect
/// reaches no stranger.
enum { lowest_id = 5000000 };

static pid_t made_up_id(uint64_t number) {
  return lowest_id + 1 + (pid_t)(draw(VARY_PID, 0) % 3000000 + number % 1000000);
}

static pid_t made_up_parent(void) {
  return process_number() == 0 ? made_up_id(0) - 1 : made_up_id(parent_process_number());
}

int real_pid(int pid) {
  if (pid < lowest_id || !is_pinned(VARY_PID)) return pid;
  if (pid == made_up_id(process_number())) return REAL(getpid)();
  return pid == made_up_parent() ? REAL(getppid)() : pid;
}

EXPORTED pid_t getpid(void) {
  return is_pinned(VARY_PID) ? made_up_id(process_number()) : REAL(getpid)();
}

EXPORTED pid_t getppid(void) { return is_pinned(VARY_PID) ? made_up_parent() : REAL(getppid)(); }

EXPORTED pid_t gettid(void) {
  const pid_t real = REAL(gettid)();
  if (!is_pinned(VARY_PID)) return real;
  // Other threads must be able to signal this one by its id, so only the first's is made up.
  return real == REAL(getpid)() ? getpid() : real;
}

EXPORTED int kill(pid_t pid, int sig) {
  return REAL(kill)(pid < 0 ? -real_pid(-pid) : real_pid(pid), sig);
}

EXPORTED int killpg(pid_t pgrp, int sig) { return REAL(killpg)(real_pid(pgrp), sig); }

EXPORTED int tgkill(pid_t tgid, pid_t tid, int signal) {
  return REAL(tgkill)(real_pid(tgid), real_pid(tid), signal);
}

EXPORTED int sigqueue(pid_t pid, int sig, const union sigval val) {
  return REAL(sigqueue)(real_pid(pid), sig, val);
}

EXPORTED int setpgid(pid_t pid, pid_t pgid) { return REAL(setpgid)(real_pid(pid), real_pid(pgid)); }

static int processors(void) {
  const int counts[] = {4, 1, 8, 3, 16, 6, 12, 5, 32, 7};
  const uint32_t variant = variant_of(VARY_CPU_COUNT);
  return variant == 0 ? 2 : counts[(variant - 1) % 10];
}

static void fill_with_processors(size_t size, cpu_set_t* set) {
  unsigned char* bytes = (unsigned char*)set;
  for (size_t i = 0; i < size; ++i) bytes[i] = 0;
  for (size_t cpu = 0; cpu < (size_t)processors(); ++cpu) CPU_SET_S(cpu, size, set);
}

EXPORTED long sysconf(int name) {
  const bool counts = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
  return counts && is_pinned(VARY_CPU_COUNT) ? processors() : REAL(sysconf)(name);
}

EXPORTED int get_nprocs(void) {
  return is_pinned(VARY_CPU_COUNT) ? processors() : REAL(get_nprocs)();
}

EXPORTED int get_nprocs_conf(void) {
  return is_pinned(VARY_CPU_COUNT) ? processors() : REAL(get_nprocs_conf)();
}

EXPORTED int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t* cpuset) {
  const int result = REAL(sched_getaffinity)(real_pid(pid), cpusetsize, cpuset);
  if (result == 0 && is_pinned(VARY_CPU_COUNT)) fill_with_processors(cpusetsize, cpuset);
  return result;
}

EXPORTED int pthread_getaffinity_np(pthread_t th, size_t cpusetsize, cpu_set_t* cpuset) {
  const int error = REAL(pthread_getaffinity_np)(th, cpusetsize, cpuset);
  if (error == 0 && is_pinned(VARY_CPU_COUNT)) fill_with_processors(cpusetsize, cpuset);
  return error;
}
