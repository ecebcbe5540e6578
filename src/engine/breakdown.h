// From a run's profiles to its metrics, and to what each of the user's lines pays of them.

#pragma once

#include <mutex>
#include <span>
#include <string>

#include "model/breakdown.h"
#include "model/sample.h"
#include "profile/profile.h"

namespace samegrind {

class Symbolizer;

/// What `Breakdown::sources` has of each file, which is read only once. Any thread may call it.
class LineDigests {
 public:
  std::string of(const std::string& path);

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> known_;
};

struct BreakdownInput {
  std::span<const Profile> profiles;
  const OwnCode& own;
  /// Those whose events the profiles lack are left out.
  Strings metrics;
  /// The project's root, from which source files are named.
  std::string root;
  /// Null if the binaries are no longer those that ran. The profiles' own lines then serve.
  Symbolizer* symbolizer = nullptr;
  /// It goes with the symbolizer.
  LineDigests* lines = nullptr;
};

struct MeasuredCosts {
  Metrics metrics;
  /// See `Sample::uncounted`.
  std::string uncounted;
  /// Of its toolchain, it has only the compilers.
  Breakdown breakdown;
};

MeasuredCosts measure_costs(const BreakdownInput& input);

/// How a breakdown names a source file: from the project's root, if it lies there.
std::string source_path(std::string_view file, const std::string& root);

}  // namespace samegrind
