#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/keys.h"
#include "tools/hunt/trials.h"

namespace samegrind {

/// For each source, a system call that gets at it past the pins.
using NoiseSuspects = std::map<Source, std::string>;

/// The pinned runs that every trial is held against.
///
/// What differs although all is pinned is noise. It is reported as unproved and from then on
/// ignored, function by function, so that causes elsewhere in the program can still be proved.
class Control {
 public:
  /// `as_is` are runs without pins.
  Control(TrialRunner& runner, const Trials& as_is, Strings& notices)
      : runner_(runner), hunted_(runner.hunted), as_is_(as_is), notices_(notices) {}

  /// Pins everything that the program can bear, and sees how alike runs then are. False if it
  /// cannot bear the library of pins at all.
  [[nodiscard]] bool calibrate();
  /// Gives up the first pin without which a run is right.
  bool drop_pin(const std::function<bool(const Trial&)>& is_right, const std::string& symptom);

  [[nodiscard]] const Trial& plain() const {
    return *as_is_[hunted_.program.pins.has(Source::file_state) ? 1 : 0];
  }
  [[nodiscard]] bool plain_runs_agree() const;
  /// Null before `calibrate`.
  [[nodiscard]] const Trial* pinned() const { return value_or_empty(baselines_, {false, 0}); }
  const Trial& baseline_of(const Conditions& conditions);

  /// From its baseline, by more than noise.
  bool differs(const Trial& run);
  /// What is ignored: noise, and what is known to follow the schedule.
  [[nodiscard]] const Aspects& noise() const { return noise_; }
  /// Whether any has been seen, or a source is loose that could make some.
  [[nodiscard]] bool may_be_noisy() const;
  /// Any other source can shift a schedule, and would be blamed for what follows from that.
  void ignore(Aspects aspects) { noise_.merge(aspects); }
  /// Takes the differences of two runs that should have been equal for noise.
  void note_noise(const Trial& a, const Trial& b, const Aspects& except = {});

  /// Not proved yet.
  Cause cause_of(Source source, const Trial& baseline, const Trial& run);
  /// What differs although everything is pinned cannot be proved, but there is evidence.
  std::optional<Cause> cause_of_noise();
  /// After the trials: a cost that follows the CPU only inside libc is no flake, but it does move
  /// the total.
  std::optional<Cause> effect_of_cpu_on_libraries();

  /// For a trial that differs from its baseline: how often the change showed, in as many tries; see
  /// proof.cpp. `suspects` is the number of sources that it was picked from. Nothing if what
  /// differs turns out to be noise, which is known as such from then on.
  std::optional<size_t> prove_by_switching(const Trial& run, size_t suspects);

 private:
  [[nodiscard]] bool ends_well(const Trial* run) const;
  bool fails_with_other_values();
  bool try_one_at_a_time();

  TrialRunner& runner_;
  HuntedProgram& hunted_;
  const Trials& as_is_;
  Strings& notices_;
  /// By whether they were started through the loader, and by the seed of their schedule.
  std::map<std::pair<bool, unsigned>, const Trial*> baselines_;
  Aspects noise_;
  std::array<const Trial*, 2> noisy_pair_{};
  std::optional<NoiseSuspects> suspects_;
};

}  // namespace samegrind
