// What the command line adds to a suite.
#pragma once

#include <optional>
#include <string>

#include "base/text.h"
#include "model/check.h"

namespace samegrind {

/// One of `count` parts of a plan, from 1.
struct Shard {
  unsigned index = 1;
  unsigned count = 1;

  /// "2/8".
  [[nodiscard]] std::string name() const {
    return std::to_string(index) + "/" + std::to_string(count);
  }
};

struct Selection {
  /// Patterns; without any, all.
  Strings programs;
  Strings settings;
  Levels checks;
  bool strict = false;
  bool update = false;
  std::optional<Shard> shard;
  /// Stands for what `--against` or `--baseline` gives; empty without them.
  std::string baseline;
};

/// A command line of samegrind, to which options can still be added.
struct Invocation {
  Strings words;
  /// What follows `--`.
  Strings command;

  /// Nothing is added for an empty value.
  void add(const std::string& option, const std::string& value);
  /// The same, narrowed to one program of the suite.
  [[nodiscard]] Invocation for_program(const std::string& program) const;
  /// For a shell.
  [[nodiscard]] std::string text() const;
};

}  // namespace samegrind
