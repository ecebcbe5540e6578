#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace samegrind {

/// Hexadecimal, with or without `0x`.
std::optional<uint64_t> parse_address(std::string_view word);

/// Whether reading standard input would not wait.
bool input_is_ready();

/// Reads addresses from standard input in batches. A batch is all that has arrived, so a file is
/// worked on in parallel and a co-process still gets each answer before it asks again.
class AddressInput {
 public:
  /// Empty at the end of the input. A word that is no address is reported on standard error and
  /// stands as 0, so that the answers stay in step with the questions.
  std::vector<uint64_t> next_batch();

  [[nodiscard]] bool had_errors() const { return had_errors_; }

 private:
  void read_more();
  void parse(std::string_view line, std::vector<uint64_t>& batch);

  /// A line that has no end yet.
  std::string pending_;
  uint64_t line_number_ = 0;
  bool ended_ = false;
  bool had_errors_ = false;
};

}  // namespace samegrind
