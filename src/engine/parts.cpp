#include "engine/parts.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "engine/instructions.h"
#include "model/difference.h"
#include "model/function_names.h"
#include "model/metric.h"
#include "model/tracer_log.h"
#include "profile/tally.h"
#include "suite/harness/harness.h"

namespace samegrind {

namespace {

constexpr std::string_view client_request = "Client Request: ";

bool is_any(const std::vector<Moment>& moments, const Part& part) {
  return std::ranges::any_of(moments,
                             [&](const Moment& moment) { return moment.is(part.trigger); });
}

bool meets(const Profile& profile, const Body& body) {
  return std::ranges::any_of(profile.parts,
                             [&](const Part& part) { return is_any(body.begins, part); });
}

/// A preloaded wrapper of the same name only passes a call on.
uint64_t calls_of(std::string_view function, const Part& part, const Profile& profile) {
  const auto is_it = [&](const FunctionId& id) {
    return without_version(without_context(profile.names[id.name])) == function;
  };
  uint64_t count = 0;
  for (const Block& block : part.blocks) {
    if (is_it(block.function)) continue;
    for (const Record& record : part.records_of(block)) {
      if (record.kind == Record::Kind::call && is_it(record.target.function))
        count += record.target.count;
    }
  }
  return count;
}

/// Follows a thread through its parts, each of which holds what it did up to the moment that
/// triggered it.
struct ThreadInCase {
  unsigned depth = 0;
  bool paused = false;
  bool has_begun = false;
  bool is_over = false;

  [[nodiscard]] bool is_counted() const { return depth > 0 && !paused && !is_over; }

  void pass(const Part& part, const Body& body) {
    if (is_any(body.begins, part)) {
      ++depth;
      has_begun = true;
    } else if (depth > 0 && is_any(body.ends, part)) {
      --depth;
    } else if (has_begun && is_any(body.last, part)) {
      is_over = true;
    } else if (depth > 0 && is_any(body.pauses, part)) {
      paused = true;
    } else if (is_any(body.resumes, part)) {
      paused = false;
    }
  }
};

std::map<uint64_t, ThreadInCase> threads_that_enter(const Body& body, const Profile& profile,
                                                    bool with_first) {
  std::map<uint64_t, ThreadInCase> threads;
  for (const Part& part : profile.parts) {
    if (is_any(body.begins, part) || (with_first && part.thread <= 1)) threads[part.thread] = {};
  }
  return threads;
}

/// Whether a thread without a body of its own may have run during one. A profile does not say when
/// a thread ran, but it does say when threads were started and joined.
bool may_have_helpers(const Profile& profile, const Body& body,
                      std::map<uint64_t, ThreadInCase> threads) {
  uint64_t started = 0;
  uint64_t started_before = 0;
  uint64_t joined_before = 0;
  for (const Part& part : profile.parts) {
    const auto thread = threads.find(part.thread);
    const uint64_t starts = calls_of("pthread_create", part, profile);
    started += starts;
    if (thread == threads.end() || !thread->second.has_begun) {
      started_before += starts;
      joined_before += calls_of("pthread_join", part, profile);
    } else if (thread->second.depth > 0 && !thread->second.is_over && starts > 0) {
      return true;
    }
    if (thread != threads.end()) thread->second.pass(part, body);
  }
  // Without a start that was seen, nothing is known.
  return started == 0 || started_before > joined_before;
}

/// A thread that never enters the body works for it, unless it is the harness's own, or began and
/// ended outside it.
void keep_bodies(Profile& profile, const Body& body, bool is_harness) {
  std::map<uint64_t, ThreadInCase> threads = threads_that_enter(body, profile, is_harness);
  const bool has_others = std::ranges::any_of(
      profile.parts, [&](const Part& part) { return !threads.contains(part.thread); });
  // A child that was forked inside the body finds itself there already.
  const bool others_count = !is_harness || (has_others && may_have_helpers(profile, body, threads));
  const ThreadInCase other{.depth = others_count ? 1U : 0U};
  std::vector<Part> kept;
  for (Part& part : profile.parts) {
    ThreadInCase& thread = threads.try_emplace(part.thread, other).first->second;
    const bool counts = thread.is_counted();
    const bool restarts = !thread.is_over && is_any(body.restarts, part);
    thread.pass(part, body);
    if (counts) kept.push_back(std::move(part));
    if (restarts) kept.clear();
  }
  profile.parts = std::move(kept);
  // The one thread that runs a case is no sign of a schedule.
  const auto is_other = [&](const Part& part) { return part.thread != profile.parts[0].thread; };
  if (std::ranges::any_of(profile.parts, is_other)) return;
  for (Part& part : profile.parts) part.thread = 1;
}

/// For a run of several cases. Each is one stretch of the harness's last body, the outermost.
void drop_other_cases(Profile& profile, const Body& outermost, unsigned position) {
  std::map<uint64_t, ThreadInCase> threads = threads_that_enter(outermost, profile, false);
  unsigned begun = 0;
  std::erase_if(profile.parts, [&](const Part& part) {
    const auto thread = threads.find(part.thread);
    if (thread == threads.end()) return false;
    const bool was_inside = thread->second.depth > 0;
    thread->second.pass(part, outermost);
    if (!was_inside && thread->second.depth > 0) ++begun;
    return begun != position && (was_inside || thread->second.depth > 0);
  });
}

bool runs_any(const Profile& profile, const Strings& functions) {
  return std::ranges::any_of(profile.parts, [&](const Part& part) {
    return std::ranges::any_of(part.blocks, [&](const Block& block) {
      return is_among(without_version(profile.names[block.function.name]), functions);
    });
  });
}

bool narrow_to_case(const std::vector<Body>& bodies, const std::vector<Profile*>& profiles) {
  const auto body = std::ranges::find_if(bodies, [&](const Body& candidate) {
    return std::ranges::any_of(profiles,
                               [&](const Profile* profile) { return meets(*profile, candidate); });
  });
  if (body == bodies.end()) return false;
  // Other processes may be the harness's, or belong to a script around it.
  bool has_children = false;
  // `syscall` serves for much else, so it only speaks for a child that is a copy of the harness.
  std::set<std::string> may_have_forked;
  std::vector<Profile*> others;
  for (Profile* profile : profiles) {
    if (!meets(*profile, *body)) {
      others.push_back(profile);
      continue;
    }
    keep_bodies(*profile, *body, true);
    has_children =
        has_children || runs_any(*profile, {"fork", "vfork", "_Fork", "clone", "posix_spawn",
                                            "posix_spawnp", "syscall.forkExec"});
    if (runs_any(*profile, {"syscall"})) may_have_forked.insert(profile->command);
  }
  for (Profile* profile : others) {
    if (profile != profiles[0] && (has_children || may_have_forked.contains(profile->command))) {
      keep_bodies(*profile, *body, false);
    } else {
      profile->parts.clear();
    }
  }
  return true;
}

/// Scales a record's costs from `first` up to `end` as `share` does. `costs` must last until the
/// record is stored.
void take_share(Record& record, size_t first, size_t end, Change share, Costs& costs) {
  costs.assign(record.costs.begin(), record.costs.end());
  for (size_t i = first; i < std::min(end, costs.size()); ++i)
    costs[i] = static_cast<uint64_t>(costs[i] * share.after / share.before);
  record.costs = costs;
}

/// While it does not collect, Callgrind still counts calls, and the system calls in them. An
/// instruction has made no more calls inside the region than it was executed there.
void drop_calls_from_outside(Part& part, const Profile& profile, std::string_view region) {
  const auto system_calls =
      static_cast<size_t>(std::ranges::find(part.events, system_call_event) - part.events.begin());
  Costs costs;
  for (Block& block : part.blocks) {
    // Basic blocks overlap, so an instruction may be written several times, each with its calls.
    Position last;
    uint64_t executed = 0;
    part.rewrite(block, [&](Record& record) {
      if (std::exchange(last, record.place.position) != record.place.position) executed = 0;
      if (record.kind == Record::Kind::self) executed = record.costs[0];
      Target& target = record.target;
      if (record.kind != Record::Kind::call || target.count <= executed ||
          without_clone_suffix(without_context(profile.names[target.function.name])) ==
              without_clone_suffix(region))
        return;
      take_share(record, system_calls, system_calls + 1, {target.count, executed}, costs);
      target.count = executed;
    });
  }
}

/// Callgrind keeps what the linker's stubs cost apart, and does not clear that when the program
/// sets the counts to zero. It writes that cost after the records of the call.
void drop_earlier_stubs(Part& part) {
#ifdef __x86_64__
  constexpr uint64_t instructions_in_stub = 1;
#else
  constexpr uint64_t instructions_in_stub = 4;
#endif
  Costs costs;
  for (Block& block : part.blocks) {
    std::vector<Record> records;
    for (const Record& record : part.records_of(block)) records.push_back(record);
    size_t index = 0;
    part.rewrite(block, [&](Record& record) {
      const auto is_here = [&](size_t i, Record::Kind kind) {
        return i < records.size() && records[i].kind == kind &&
               records[i].place.position == record.place.position;
      };
      const size_t here = index++;
      if (!is_here(here, Record::Kind::self) || !is_here(here - 1, Record::Kind::call) ||
          is_here(here + 1, Record::Kind::call))
        return;
      uint64_t spent = 0;
      for (size_t i = here - 1; is_here(i, Record::Kind::call); --i)
        spent += records[i].target.count * instructions_in_stub;
      if (record.costs[0] > spent) take_share(record, 0, SIZE_MAX, {record.costs[0], spent}, costs);
    });
  }
}

/// A call that began before the part did says only how the program got there, and must not be
/// taken for what its line costs.
void drop_calls_in_progress(Part& part) {
  for (Block& block : part.blocks) {
    part.rewrite(block, [](Record& record) {
      if (record.kind == Record::Kind::call && record.target.count == 0) record.costs = {};
    });
  }
}

/// Empty unless the program asked for the dump under a name. CodSpeed's harnesses add one that only
/// names their version.
std::string dump_name(const Part& part) {
  if (!part.trigger.starts_with(client_request)) return "";
  const std::string name = case_name(std::string_view(part.trigger).substr(client_request.size()));
  return name.starts_with("Metadata: ") ? "" : name;
}

bool starts_a_child(const Profile& profile, const Part& part) {
  static const Strings starters = split("fork _Fork vfork posix_spawn posix_spawnp __spawni", " ");
  return std::ranges::any_of(part.blocks, [&](const Block& block) {
    return is_among(without_version(key_of(profile, block.function).name), starters);
  });
}

}  // namespace

bool drop_inherited_parts(Profile& profile) {
  return 0 < std::erase_if(profile.parts, [](const Part& part) {
           return part.trigger.ends_with(tracer_log::inherited_counts);
         });
}

bool narrow_to(const CaseId& id, const std::vector<Profile*>& profiles) {
  if (id.source.empty()) return true;
  const Harness* harness = harness_named(id.source);
  for (Profile* profile : profiles) {
    if (harness != nullptr && id.position)
      drop_other_cases(*profile, harness->bodies.back(), *id.position);
  }
  if (harness != nullptr && !narrow_to_case(harness->bodies_with(id.body), profiles)) return false;
  for (Profile* profile : profiles) {
    for (Part& part : profile->parts) {
      if (id.is_region() && part.has_column("instr"))
        drop_calls_from_outside(part, *profile, id.name);
      drop_calls_in_progress(part);
    }
    recount_system_calls(*profile);
  }
  return true;
}

void each_measurement(
    const Case& subject, std::span<const Profile> profiles,
    const std::function<void(const std::string& name, std::span<const Profile> parts)>& visit) {
  const CaseId& id = subject.id;
  // The functions that the user has Callgrind skip are written like stubs.
  const bool skips_functions = contains(join(subject.profiler_args, " "), "--fn-skip");
  Strings names;
  std::map<std::string, std::map<const Profile*, std::vector<const Part*>>> dumps;
  for (const Profile& profile : id.name.empty() ? profiles : std::span<const Profile>()) {
    for (const Part& part : profile.parts) {
      const std::string name = dump_name(part);
      if (name.empty()) continue;
      if (!dumps.contains(name)) names.push_back(name);
      dumps[name][&profile].push_back(&part);
    }
  }
  if (names.empty()) return visit(id.name, profiles);
  bool has_children = false;
  for (const std::string& name : names) {
    std::vector<Profile> dumped;
    for (const auto& [profile, parts] : dumps[name]) {
      Profile& copy =
          dumped.emplace_back(Profile{.creator = profile->creator, .names = profile->names});
      for (const Part* whole : parts) {
        Part& part = copy.parts.emplace_back(*whole);
        if (part.has_column("instr")) drop_calls_from_outside(part, copy, "");
        if (part.has_column("instr") && !skips_functions) drop_earlier_stubs(part);
        drop_calls_in_progress(part);
        has_children = has_children || starts_a_child(copy, part);
      }
      recount_system_calls(copy);
    }
    visit(name, dumped);
  }
  // No profile tells which dump its process was started in, so their work is judged as one.
  std::vector<Profile> children;
  for (const Profile& profile : has_children ? profiles : std::span<const Profile>()) {
    if (std::ranges::all_of(profile.parts,
                            [](const Part& part) { return dump_name(part).empty(); }))
      children.push_back(profile);
  }
  if (!children.empty()) visit("(child processes)", children);
}

}  // namespace samegrind
