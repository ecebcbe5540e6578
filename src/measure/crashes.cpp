#include "measure/crashes.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/files.h"
#include "model/function_names.h"
#include "profile/tally.h"

namespace samegrind {
namespace {

/// What stands between the two marks, after the first.
std::string_view between(std::string_view text, std::string_view from, std::string_view to) {
  const size_t start = text.find(from);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + from.size());
  return text.substr(0, text.find(to));
}

/// From "at 0x1091F1: main (k.c:5)".
StackFrame frame_in(std::string_view log) {
  const std::string_view place = between(between(log, "    at 0x", "\n"), ": ", "\n");
  const size_t open = place.rfind(" (");
  StackFrame frame{std::string(place.substr(0, open))};
  const size_t colon = place.rfind(':');
  if (open != std::string_view::npos && colon != std::string_view::npos && colon > open) {
    frame.source = {std::string(place.substr(open + 2, colon - open - 2)),
                    parse_number(place.substr(colon + 1, place.size() - colon - 2)).value_or(0)};
  }
  if (is_unnamed(frame.function)) frame.function.clear();
  return frame;
}

bool has_name(const std::vector<const Profile*>& profiles,
              const std::function<bool(const std::string&)>& test) {
  return std::any_of(profiles.begin(), profiles.end(), [&](const Profile* profile) {
    return std::any_of(profile->names.begin(), profile->names.end(), test);
  });
}

/// The nearest call from a program's own source that led to `abort`.
StackFrame caller_of_abort(const Profile& profile) {
  const Tally tally = whole_tally_of({&profile, 1}, first_event({&profile, 1}));
  std::set<std::string_view> leading = {"abort"};
  for (size_t known = 0; std::exchange(known, leading.size()) != leading.size();) {
    for (const auto& [key, function] : tally.functions) {
      for (const auto& [call, sum] : function.call_sites) {
        if (sum.count == 0 || !leading.contains(call.second.name)) continue;
        if (is_executable_name(key.object) && !is_startup_code(key.name))
          return {std::string(key.name),
                  {call.first.line == 0 ? "" : std::string(call.first.file), call.first.line}};
        leading.insert(key.name);
      }
    }
  }
  return {};
}

/// The log has only a file's name, and the profile its path.
void complete_path(SourceLine& source, const std::vector<const Profile*>& profiles) {
  has_name(profiles, [&](const std::string& name) {
    const bool is_it =
        source.line != 0 && name.starts_with('/') && file_name(name) == file_name(source.file);
    if (is_it && !source.file.starts_with('/')) source.file = name;
    return is_it;
  });
  if (source.file.starts_with('/')) source.file = shown_path(normal_path(source.file));
}

}  // namespace

std::optional<Crash> crash_of(std::string_view log, const std::vector<const Profile*>& profiles) {
  // With -q, Valgrind writes this only for a signal that the kernel raises for a fault.
  const size_t death = log.find("Process terminating with default action of signal");
  const auto is_called = [&](std::string_view function) {
    return has_name(profiles, [&](const std::string& name) { return name == function; });
  };
  Crash crash;
  if (death != std::string_view::npos) {
    crash.signal = between(log.substr(death), "(", ")");
    crash.frame = frame_in(log.substr(death));
    crash.unknown_instruction = crash.signal == "SIGILL" && contains(log, "unhandled instruction");
  } else if (is_called("abort") && !is_called("_Exit") && !is_called("_exit")) {
    crash.signal = "SIGABRT";
    crash.frame = caller_of_abort(*profiles.back());
  }
  if (!is_among(crash.signal,
                {"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP", "SIGSYS", "SIGABRT"}) ||
      has_name(profiles,
               [](const std::string& name) { return contains(name, "DeathTest::AssumeRole"); }))
    return std::nullopt;
  if (!profiles.empty())
    crash.process = file_name(profiles[0]->command.substr(0, profiles[0]->command.find(' ')));
  complete_path(crash.frame.source, profiles);
  return crash;
}

}  // namespace samegrind
