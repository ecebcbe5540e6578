#include "base/error.h"

#include <cerrno>

#include "base/phrases.h"

namespace samegrind {

Error read_error(const std::string& path) {
  const int cause = errno;
  const bool exhausted = cause == EMFILE || cause == ENFILE || cause == ENOMEM;
  return {exhausted ? ExitStatus::unfinished : ExitStatus::bad_input,
          path + ": cannot read: " + system_message(cause)};
}

}  // namespace samegrind
