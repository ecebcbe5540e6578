#pragma once

#include <array>
#include <functional>
#include <optional>

#include "hunt/noise.h"
#include "hunt/trials.h"

namespace samegrind {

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

  [[nodiscard]] const Trial& plain() const { return *as_is_[0]; }
  [[nodiscard]] bool plain_runs_agree() const;
  /// Null before `calibrate`.
  [[nodiscard]] const Trial* pinned() const { return baselines_[0]; }
  const Trial& baseline_of(const Conditions& conditions);

  /// From its baseline, by more than noise.
  bool differs(const Trial& run);
  [[nodiscard]] const Aspects& noise() const { return noise_; }
  /// Takes the differences of two runs that should have been equal for noise.
  void note_noise(const Trial& a, const Trial& b, const Aspects& except = {});

  /// Not proved yet.
  Cause cause_of(Source source, const Trial& baseline, const Trial& run);
  std::optional<Cause> cause_of_noise();

 private:
  [[nodiscard]] bool ends_well(const Trial* run) const;
  bool fails_with_other_values();
  bool try_one_at_a_time();

  TrialRunner& runner_;
  HuntedProgram& hunted_;
  const Trials& as_is_;
  Strings& notices_;
  /// Started directly, and through the loader.
  std::array<const Trial*, 2> baselines_{};
  Aspects noise_;
  std::array<const Trial*, 2> noisy_pair_{};
  std::optional<NoiseSuspects> suspects_;
};

}  // namespace samegrind
