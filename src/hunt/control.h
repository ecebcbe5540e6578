#pragma once

#include <array>
#include <functional>
#include <optional>

#include "hunt/laboratory.h"
#include "hunt/noise.h"

namespace samegrind {

/// The pinned runs that every trial is held against.
///
/// What differs although all is pinned is noise. It is reported as unproved and from then on
/// ignored, function by function, so that causes elsewhere in the program can still be proved.
class Control {
 public:
  /// `as_is` are runs without pins.
  Control(Laboratory& lab, const Outcomes& as_is, Strings& notices)
      : lab_(lab), subject_(lab.subject), as_is_(as_is), notices_(notices) {}

  /// Pins everything that the program can bear, and sees how alike runs then are. False if it
  /// cannot bear the library of pins at all.
  [[nodiscard]] bool calibrate();
  /// Gives up the first pin without which a run is right.
  bool drop_pin(const std::function<bool(const Outcome&)>& is_right, const std::string& symptom);

  [[nodiscard]] const Outcome& plain() const { return *as_is_[0]; }
  [[nodiscard]] bool plain_runs_agree() const;
  /// Null before `calibrate`.
  [[nodiscard]] const Outcome* pinned() const { return baselines_[0]; }
  const Outcome& baseline_of(const Trial& trial);

  /// From its baseline, by more than noise.
  bool differs(const Outcome& run);
  [[nodiscard]] const Aspects& noise() const { return noise_; }
  /// Takes the differences of two runs that should have been equal for noise.
  void note_noise(const Outcome& a, const Outcome& b, const Aspects& except = {});

  /// Not proved yet.
  Cause cause_of(Factor factor, const Outcome& baseline, const Outcome& run);
  std::optional<Cause> cause_of_noise();

 private:
  [[nodiscard]] bool ends_well(const Outcome* run) const;
  bool fails_with_other_values();
  bool try_one_at_a_time();

  Laboratory& lab_;
  Subject& subject_;
  const Outcomes& as_is_;
  Strings& notices_;
  /// Started directly, and through the loader.
  std::array<const Outcome*, 2> baselines_{};
  Aspects noise_;
  std::array<const Outcome*, 2> noisy_pair_{};
  std::optional<NoiseSuspects> suspects_;
};

}  // namespace samegrind
