// A stand-in profiler for `scripts/bench scale`. For the run NAME.COPY/SETTING/REPEAT it writes
// what real Valgrind wrote for NAME/SETTING/REPEAT, from the folder `recorded` in the working
// folder. Anything else, such as a probe, goes to Valgrind.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { longest_path = 8192 };

static int create(const char* folder, const char* name) {
  char path[longest_path];
  snprintf(path, sizeof path, "%s/%s.%d", folder, name, getpid());
  return open(path, O_WRONLY | O_CREAT, 0666);
}

static int replay(const char* run, const char* name, int to) {
  char path[longest_path];
  snprintf(path, sizeof path, "recorded/runs/%.*s%s/%s", (int)strcspn(run, "."), run,
           strchr(run, '/'), name);
  const int from = open(path, O_RDONLY);
  return sendfile(to, from, NULL, 1U << 30U) >= 0;
}

int main(int argc, char** argv) {
  static const char option[] = "--callgrind-out-file=";
  for (int i = 1; i < argc; ++i) {
    if (strncmp(argv[i], option, sizeof option - 1) != 0) continue;
    char* folder = argv[i] + sizeof option - 1;
    const char* runs = strstr(folder, "/runs/");
    if (runs == NULL) break;
    *strrchr(folder, '/') = '\0';
    const char* run = runs + strlen("/runs/");
    return !(create(folder, "profiler.raw") >= 0 && replay(run, "stdout", STDOUT_FILENO) &&
             replay(run, "callgrind.out", create(folder, "callgrind.raw")));
  }
  return execvp("valgrind", argv);
}
