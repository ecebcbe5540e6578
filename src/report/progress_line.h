#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "model/progress.h"

namespace samegrind {

/// "profiling [30/90] parser, about 40s left". The estimate takes it that the rest goes at the pace
/// of what has been `done_since` the activity was first seen, which took `elapsed`.
std::string progress_text(const Progress& progress, size_t done_since,
                          std::chrono::duration<double> elapsed);

/// Shows progress on standard error. On a terminal, that is one line which is redrawn, and erased
/// at the end. Anywhere else a line is added from time to time, and a short command prints none.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// Any thread may call these.
  void show(const Progress& progress);
  /// Before something else is printed.
  void erase() const;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::string text() const;
  void write_log(std::chrono::duration<double> pause);

  const bool is_terminal_;
  std::mutex mutex_;
  std::condition_variable ended_;
  bool has_ended_ = false;
  Progress last_;
  /// By activity: when it was first seen, and how far it had come.
  std::map<std::string, std::pair<Clock::time_point, size_t>> firsts_;
  std::thread logger_;
};

}  // namespace samegrind
