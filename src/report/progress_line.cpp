#include "report/progress_line.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/escape.h"
#include "base/phrases.h"
#include "report/page.h"

namespace samegrind {
namespace {

std::string rough_time(std::chrono::duration<double> time) {
  const auto seconds = std::chrono::round<std::chrono::seconds>(time).count();
  return seconds < 100 ? fmt::format("{}s", seconds) : fmt::format("{} min", (seconds + 30) / 60);
}

void redraw(const std::string& text) {
  // Wrapping is off meanwhile: a line that had wrapped could not be erased.
  std::fputs(fmt::format("\r\x1b[K\x1b[?7l{}\x1b[?7h", printable(text)).c_str(), stderr);
}

}  // namespace

std::string progress_text(const Progress& progress, size_t done_since,
                          std::chrono::duration<double> elapsed) {
  std::string text = progress.activity;
  if (progress.total > 0)
    text += fmt::format(" [{}/{}]", with_commas(progress.done), with_commas(progress.total));
  if (done_since > 0 && progress.done < progress.total && elapsed >= std::chrono::seconds(1))
    text += fmt::format(", about {} left",
                        rough_time(elapsed * (progress.total - progress.done) / done_since));
  return progress.detail.empty() ? text : text + ": " + progress.detail;
}

ProgressLine::ProgressLine() : is_terminal_(is_terminal(STDERR_FILENO)) {
  const char* asked = std::getenv("SAMEGRIND_PROGRESS");
  const double seconds = asked != nullptr && *asked != '\0' ? std::strtod(asked, nullptr) : 10;
  if (!is_terminal_ && seconds > 0 && seconds < 1e6)
    logger_ = std::thread([this, seconds] { write_log(std::chrono::duration<double>(seconds)); });
}

ProgressLine::~ProgressLine() {
  erase();
  if (!logger_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
  }
  ended_.notify_one();
  logger_.join();
}

void ProgressLine::show(const Progress& progress) {
  const std::lock_guard lock(mutex_);
  auto& first = firsts_.try_emplace(progress.activity, Clock::now(), progress.done).first->second;
  // The same is being done anew.
  if (progress.done < first.second || progress.done == 0) first = {Clock::now(), progress.done};
  last_ = progress;
  if (is_terminal_) redraw(text());
}

void ProgressLine::erase() const {
  if (is_terminal_) redraw("");
}

std::string ProgressLine::text() const {
  const auto& [time, done] = firsts_.at(last_.activity);
  return progress_text(last_, last_.done - done, Clock::now() - time);
}

/// The pauses grow to six times the first, so that an hour fills one screen.
void ProgressLine::write_log(std::chrono::duration<double> pause) {
  const Clock::time_point start = Clock::now();
  std::unique_lock lock(mutex_);
  for (int line = 0;
       !ended_.wait_for(lock, pause * std::min(1 + line / 2, 6), [&] { return has_ended_; });
       ++line) {
    if (firsts_.empty()) continue;
    const std::string words =
        fmt::format("samegrind: after {}: {}", rough_time(Clock::now() - start), text());
    std::fputs((harmless_line(words) + "\n").c_str(), stderr);
  }
}

}  // namespace samegrind
