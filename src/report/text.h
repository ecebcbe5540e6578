#pragma once

#include <string>

#include "tools/history/trend_types.h"

namespace samegrind {

struct TextOptions {
  bool colour = false;
  /// As the user named it; empty if there is none.
  std::string results_folder;
  const Trends* trends = nullptr;
};

std::string text_of(const Report& report, const TextOptions& options);
std::string text_of(const Diagnosis& diagnosis, const TextOptions& options);

}  // namespace samegrind
