// Preloaded into samegrind: kills it at its DIE_AT'th change to a file, half way if that is a
// write. Counting up from 1 meets every moment at which a crash could leave another state behind.
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_last(void) {
  static atomic_long changes;
  const char* limit = getenv("DIE_AT");
  return limit != NULL && ++changes == strtol(limit, NULL, 10);
}

static void step(void) {
  if (is_last()) raise(SIGKILL);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved.
ssize_t write(int fd, const void* bytes, size_t size) {
  if (!is_last()) return syscall(SYS_write, fd, bytes, size);
  syscall(SYS_write, fd, bytes, size / 2);
  return raise(SIGKILL);
}

ssize_t pwrite64(int fd, const void* bytes, size_t size, off64_t offset) {
  if (!is_last()) return syscall(SYS_pwrite64, fd, bytes, size, offset);
  syscall(SYS_pwrite64, fd, bytes, size / 2, offset);
  return raise(SIGKILL);
}

int fdatasync(int fd) {
  step();
  return (int)syscall(SYS_fdatasync, fd);
}

int rename(const char* from, const char* to) {
  step();
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char* path) {
  step();
  return unlinkat(AT_FDCWD, path, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
