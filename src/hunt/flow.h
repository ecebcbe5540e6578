// How control moved in one run: its branches and its calls, by address.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "hunt/outcome.h"

namespace samegrind {

struct CallSite {
  FunctionKey caller;
  Site site;
  FunctionKey callee;
  auto operator<=>(const CallSite&) const = default;
};

struct CallCost {
  uint64_t count = 0;
  uint64_t inclusive = 0;
};

/// It points into the profiles, which it holds.
class Flow {
 public:
  Flow(std::vector<Profile> profiles, const Judged& judged);
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;

  /// By others: recursion is a function's own doing.
  [[nodiscard]] uint64_t times_called(const FunctionKey& function) const;
  [[nodiscard]] uint64_t instructions(const FunctionKey& function) const;
  /// The busiest call of a function by another; null if there is none.
  [[nodiscard]] const CallSite* main_caller(const FunctionKey& function) const;

  struct Branch {
    bool conditional = false;
    /// How often it went to each address.
    std::map<uint64_t, uint64_t> taken;
  };

  Tally tally;
  std::map<FunctionKey, std::map<Site, Branch>> branches;
  std::map<CallSite, CallCost> calls;

 private:
  void add(const Profile& profile, const Part& part, const Block& block, const Judged& judged);

  std::vector<Profile> profiles_;
  std::map<FunctionKey, uint64_t> called_;
};

/// The place where a function takes another path.
struct Parting {
  enum class Certainty {
    /// Only the first instruction whose count differs.
    count,
    /// A loop that is left equally often after another number of rounds.
    loop,
    /// A branch that is reached equally often and goes another way.
    branch,
  };

  Site site;
  Certainty certainty = Certainty::count;
};

/// Nothing if each of its instructions ran equally often.
std::optional<Parting> parting_of(const FunctionKey& function, const Flow& before,
                                  const Flow& after);

}  // namespace samegrind
