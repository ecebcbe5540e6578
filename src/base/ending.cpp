#include "base/ending.h"

#include <fmt/format.h>

#include <cstring>

#include "base/phrases.h"

namespace samegrind {

std::string describe(const Ending& ending) {
  switch (ending.kind) {
    case Ending::Kind::exited:
      return fmt::format("exited with status {}", ending.code);
    case Ending::Kind::signalled:
      if (const char* name = sigabbrev_np(ending.code)) {
        return fmt::format("was killed by SIG{}", name);
      }
      return fmt::format("was killed by signal {}", ending.code);
    case Ending::Kind::timed_out:
      return "did not finish in time";
    case Ending::Kind::not_started:
      return "could not be started: " + system_message(ending.code);
    case Ending::Kind::deadlocked:
      return "ended in a deadlock";
    case Ending::Kind::cancelled:
      break;
  }
  return "was interrupted";
}

}  // namespace samegrind
