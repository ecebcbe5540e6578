#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ending.h"
#include "base/text.h"
#include "model/case.h"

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
  /// See `CaseId`.
  Strings body;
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
  /// Between these, the harness has stopped its own clock.
  std::vector<Moment> pauses;
  std::vector<Moment> resumes;
  /// What came before one of these does not count, nor what comes after one of those.
  std::vector<Moment> restarts;
  std::vector<Moment> last;
  /// The calls of the functions that `CaseId::body` names begin and end it too.
  bool has_own_functions = false;
  /// Unless this is empty, Callgrind only looks for it in a program that has such a symbol.
  std::string needs_symbol;
};

/// What a listing may go by.
struct ListingRequest {
  /// The user's, which may filter the cases.
  Strings arguments;
  Ask ask;
  /// Whether the executable has a symbol of which this is a part.
  std::function<bool(const std::string& symbol)> has;
  DeclaredHarness declared;
};

struct Harness {
  /// As `cases` names it, and as its makers do.
  std::string name;
  std::string title;
  /// Parts of mangled symbols, of which each of its programs has one.
  Strings symbols;
  /// For one that an interpreter runs: its names as a word of a command.
  Strings commands;
  Listing (*list)(const ListingRequest& request) = nullptr;
  /// What becomes of a discovered program for which it lists nothing.
  enum class IfEmpty { error, whole, left_out } if_empty = IfEmpty::error;
  /// The first of these that a run meets is the one that counts.
  std::vector<Body> bodies;
  /// The latest that may be right.
  ForkPoint fork_point = ForkPoint::main;
  /// It prints one of these last of a case that it has skipped, and none of those.
  Strings skipped;
  Strings not_skipped;
  /// The same of one that has failed despite status 0.
  std::string failed;
  /// It asks for the number of processors itself, so that a run's asking says nothing of its case.
  bool asks_about_processors = false;
  /// What its runtime needs in order to repeat a count. A suite may give the variables other
  /// values.
  Sources pins;
  Variables variables;
  /// Callgrind cannot tell its cases' work from the rest. The counter can, with these options.
  bool needs_counter = false;
  Strings counter_args;

  [[nodiscard]] bool is_interpreted() const { return !commands.empty(); }
  /// `functions` are those of `CaseId::body`.
  [[nodiscard]] std::vector<Body> bodies_with(const Strings& functions) const;
  /// The options that make an engine dump at all the moments of those.
  [[nodiscard]] Strings profiler_args(
      const Strings& functions, const std::function<bool(const std::string& symbol)>& has) const;
};

/// The row for each harness that a suite declares.
constexpr const char* declared_harness_name = "declared";

const std::vector<Harness>& harnesses();
/// Those that `cases` can name.
Strings harness_names();
/// Null if there is none of that name.
const Harness* harness_named(std::string_view name);

}  // namespace samegrind
