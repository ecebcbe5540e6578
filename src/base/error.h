#pragma once

#include <stdexcept>
#include <string>

namespace samegrind {

enum class ExitStatus { passed = 0, failed = 1, bad_input = 2, unfinished = 3 };

/// Ends a command. The message is for the user: it names the place and the cause.
class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

/// Bad usage, or input that cannot be read.
inline Error input_error(const std::string& message) { return {ExitStatus::bad_input, message}; }

/// The machine keeps the work from finishing: no profiler, a full disk.
inline Error machine_error(const std::string& message) { return {ExitStatus::unfinished, message}; }

}  // namespace samegrind
