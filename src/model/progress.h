#pragma once

#include <functional>
#include <string>

namespace samegrind {

/// What a command is doing just now.
struct Progress {
  /// In a few words.
  std::string activity;
  /// How far it has come, if that can be counted.
  size_t done = 0;
  size_t total = 0;
  /// What it has dealt with last.
  std::string detail;
};

using ShowProgress = std::function<void(const Progress&)>;

}  // namespace samegrind
