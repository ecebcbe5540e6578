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

/// For where a file that cannot be read is passed over. That must not hide a lack of descriptors.
inline void rethrow_if_machine(const Error& error) {
  if (error.status() == ExitStatus::unfinished) throw Error(error);
}

/// The input may be sound, but it is past one of our limits on its size.
class LimitError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace samegrind
