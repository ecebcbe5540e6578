#include "profile/profile_file.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/gzip.h"

namespace samegrind {
namespace {

/// What a file that is no profile seems to be, and what to do about it.
std::string hint_for(std::string_view start) {
  if (start.empty()) return ": it is empty";
  if (start.starts_with("\177ELF")) return ": it is a program; profile it with `samegrind run --`";
  for (const std::string_view magic : {"\x28\xb5\x2f\xfd", "\xfd\x37zXZ", "BZh", "PK\x03\x04"}) {
    if (start.starts_with(magic)) return ": it is compressed, and only gzip is read; unpack it";
  }
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    return ": it is UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`";
  }
  return "";
}

std::string placed(const std::string& path, const FormatProblem& problem) {
  return fmt::format("{}:{}: {}", input_name(path), problem.line, problem.message);
}

}  // namespace

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

bool is_profile_file(const std::string& path) {
  return looks_like_profile(LineReader(inflated(open_input(path))).peek(telling_bytes));
}

Reading read_profile_file(const std::string& path, Detail detail) {
  LineReader lines(inflated(open_input(path)));
  const std::string_view start = lines.peek(telling_bytes);
  const bool is_profile = looks_like_profile(start);
  std::string hint = hint_for(start);
  if (!is_profile && start.empty()) {
    // Or it is gzip that breaks off before its first byte.
    const Reading nothing = read_profile(lines, detail);
    if (contains(nothing.problems.at(0).message, "gzip")) hint = ": " + nothing.problems[0].message;
  }
  if (!is_profile) {
    throw input_error(input_name(path) + ": not a profile in Callgrind's format" + hint);
  }
  Reading reading = read_profile(lines, detail);
  if (reading.past_limit) {
    throw input_error(placed(path, reading.problems.back()) + ", which is samegrind's limit");
  }
  return reading;
}

Profile read_sound_profile(const std::string& path) {
  Reading reading = read_profile_file(path);
  if (!reading.problems.empty()) throw Error(ExitStatus::failed, placed(path, reading.problems[0]));
  return std::move(reading.profile);
}

}  // namespace samegrind
