#include "profile/profile_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/gzip.h"
#include "profile/limits.h"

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
  LineReader lines(detail == Detail::records ? inflated(open_input(path), limit::dense_gzip_bytes)
                                             : inflated(open_input(path)));
  const std::string_view start = lines.peek(telling_bytes);
  if (!looks_like_profile(start)) {
    std::string hint = hint_for(start);
    // Or it is gzip that breaks off before its first byte.
    const std::string problem =
        start.empty() ? read_profile(lines, detail).problems.at(0).message : "";
    if (contains(problem, "gzip")) hint = ": " + problem;
    throw input_error(input_name(path) + ": not a profile in Callgrind's format" + hint);
  }
  Reading reading = read_profile(lines, detail);
  if (reading.past_limit) {
    throw input_error(placed(path, reading.problems.back()) + ", which is samegrind's limit");
  }
  return reading;
}

Profile read_sound_profile(const std::string& path, Strings& notices) {
  Reading reading = read_profile_file(path);
  if (!reading.problems.empty()) throw Error(ExitStatus::failed, placed(path, reading.problems[0]));
  for (const FormatProblem& oddity : reading.oddities) notices.push_back(placed(path, oddity));
  if (const auto doubt = doubt_about_end(reading, path))
    notices.push_back(input_name(path) + " may be cut short: " + *doubt);
  return std::move(reading.profile);
}

std::optional<std::string> doubt_about_end(const Reading& reading, std::string_view path) {
  const Profile& profile = reading.profile;
  if (profile.creator.starts_with("xdebug") && !reading.has_sum)
    return "it lacks the summary: that Xdebug writes as a script ends";
  const Part& last = profile.parts.back();
  if (!profile.from_callgrind() || last.trigger.empty()) return std::nullopt;
  // Callgrind writes callgrind.out.PID.DUMP-THREAD, and others make p1 and t1 of that.
  const Strings pieces = split(file_name(path), ".-");
  const auto is_named = [&](const Strings& spellings) {
    return pieces.size() > 1 &&
           std::find_first_of(pieces.begin() + 1, pieces.end(), spellings.begin(),
                              spellings.end()) != pieces.end();
  };
  const std::string dump = std::to_string(last.number);
  if (!last.is_final() && !is_named({dump, "p" + dump}))
    return fmt::format("it stops after dump {}, before the program's end", dump);
  const auto starts_threads = [](const std::string& name) {
    return name == "pthread_create" || name.starts_with("pthread_create@");
  };
  const bool only_first =
      std::ranges::all_of(profile.parts, [](const Part& part) { return part.thread == 1; });
  // CodSpeed's fork has the process id in the place of "01" too.
  const bool named_twice = pieces.size() > 2 && std::ranges::count(pieces, pieces.back()) > 1;
  if (only_first && !is_named({"01", "t1"}) && !named_twice &&
      std::ranges::any_of(profile.names, starts_threads)) {
    return "the program starts threads, and only the first is there";
  }
  return std::nullopt;
}

}  // namespace samegrind
