#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ending.h"
#include "base/text.h"

// What samegrind knows of the harnesses for tests and benchmarks. Each is one row of one table.
namespace samegrind {

/// Runs the harness's executable with these arguments.
using Ask = std::function<Printed(const Strings& arguments)>;

struct ListedCase {
  std::string name;
  /// They run this case alone, and once.
  Strings arguments;
  /// If they cannot help running others too, which of those it is, from 1.
  std::optional<unsigned> position;
};

/// Nothing if the program did not list its cases.
using Listing = std::optional<std::vector<ListedCase>>;

/// A moment at which Callgrind dumps: as a function is entered, or as it returns.
struct Moment {
  enum class When { before, after };
  When when = When::before;
  /// With `*` and `?`.
  std::string function;

  /// Whether that is what a part's `desc: Trigger:` line says.
  [[nodiscard]] bool is(const std::string& trigger) const;
};

/// The stretches of a thread's run that are a case's own work. They may nest.
struct Body {
  std::vector<Moment> begins;
  std::vector<Moment> ends;
  /// Between these two, the harness has stopped its own clock.
  std::optional<Moment> pauses;
  std::optional<Moment> resumes;
  /// How often the harness would go on to repeat it depends on the clock.
  bool only_first = false;
  /// Unless this is empty, Callgrind only looks for it in a program that has such a symbol.
  std::string needs_symbol;
};

struct Harness {
  /// As `cases` names it, and as its makers do.
  std::string name;
  std::string title;
  /// Parts of mangled symbols, of which each of its programs has one.
  Strings symbols;
  /// `arguments` are the user's, which may filter the cases.
  Listing (*list)(const Strings& arguments, const Ask& ask) = nullptr;
  /// The first of these that a run meets is the one that counts.
  std::vector<Body> bodies;
  /// What it prints last of a case that it skipped, and of one that failed despite status 0.
  std::string skipped;
  std::string failed;
  /// It asks for the number of processors itself, so that a run's asking says nothing of its case.
  bool asks_about_processors = false;

  /// The options that make Callgrind dump at all its moments.
  [[nodiscard]] Strings profiler_args(
      const std::function<bool(const std::string& symbol)>& has) const;
};

const std::vector<Harness>& harnesses();
Strings harness_names();
/// Null if there is none of that name.
const Harness* harness_named(std::string_view name);

}  // namespace samegrind
