// Runs are compared by digests, so that a matrix of any size fits in memory. A profile is read
// again only to explain a difference.
#pragma once

#include <string>
#include <vector>

#include "base/digest.h"
#include "base/text.h"

namespace samegrind {

/// How much of two runs is compared.
enum class Scope {
  /// All the canonical content.
  process,
  /// The instructions of own code at each address, and `own_calls`.
  own_costs,
  /// Which own functions ran, and how often they called each other.
  own_calls,
};

enum class Stream { output, errors };

/// What is kept of a run that left usable profiles.
struct Observation {
  std::string setting;
  unsigned repeat = 0;
  /// Relative to the results folder.
  Strings profiles;
  Strings own_objects;
  /// A shell formats its parent's process id, so libc's costs follow these.
  std::string pid_lengths;
  bool threaded = false;
  /// Own code then contains libc.
  bool static_executable = false;

  Digest content;
  Digest layout;
  Digest own_costs;
  Digest own_calls;
  Digest output;
  Digest errors;

  [[nodiscard]] const Digest& digest(Scope scope) const;
  [[nodiscard]] const Digest& digest(Stream stream) const {
    return stream == Stream::output ? output : errors;
  }
  [[nodiscard]] bool is_own(std::string_view object) const;
};

using Observations = std::vector<const Observation*>;

bool any_threaded(const Observations& runs);

}  // namespace samegrind
