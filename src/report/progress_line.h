#pragma once

#include <string_view>

namespace samegrind {

/// A line on standard error that is redrawn in place and erased at the end. It writes nothing
/// unless that is a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { show(""); }

  void show(std::string_view text) const;

 private:
  bool enabled_;
};

}  // namespace samegrind
