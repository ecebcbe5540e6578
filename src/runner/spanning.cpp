// Shards may have run on other toolchains, whose results differ by no fault of the program. So the
// portions are grouped by what they ran. If the groups agree all the same, they are judged as one;
// otherwise each is judged alone, and a warning says what differs.
#include "runner/spanning.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "runner/identity.h"
#include "runner/machine_facts.h"
#include "runner/own_code.h"

namespace samegrind {
namespace {

struct Group {
  Toolchain facts;
  Strings shards;
  Runs runs;
};

/// The facts that both have, and in which they differ. A library that only one loads is none.
Strings contradictions(const Toolchain& a, const Toolchain& b) {
  Strings lines;
  for (const auto& [fact, value] : a) {
    const std::string* other = find_value(b, fact);
    if (other != nullptr && *other != value)
      lines.push_back(fmt::format("{}: {} -> {}", fact, value, *other));
  }
  return lines;
}

std::vector<Group> grouped(const std::vector<Portion>& portions,
                           const std::function<Toolchain(const Portion&)>& facts_in) {
  std::vector<Group> groups;
  for (const Portion& portion : portions) {
    const Runs runs = usable_runs(portion.runs);
    if (runs.empty()) continue;
    const Toolchain facts = facts_in(portion);
    auto group = std::find_if(groups.begin(), groups.end(), [&](const Group& g) {
      return contradictions(g.facts, facts).empty();
    });
    if (group == groups.end()) group = groups.emplace(groups.end());
    group->facts.insert(facts.begin(), facts.end());
    group->shards.push_back(portion.shard->shard.name());
    group->runs.insert(group->runs.end(), runs.begin(), runs.end());
  }
  return groups;
}

/// What the machine brings: all but the user's own build.
Toolchain toolchain_in(const Portion& portion) {
  Toolchain facts = portion.shard->heading.provenance.machine;
  facts["compiler"] = portion.record->result.facts.compiler;
  const auto add = [&](const auto& file) {
    facts[fmt::format("file {}", file_name(file.first))] = to_hex(file.second, 12);
  };
  for (const RunResult* run : usable_runs(portion.runs)) {
    for (const auto& file : run->inputs->objects) {
      if (is_system_program(file.first) || file.first.starts_with("/lib")) add(file);
    }
    for (const auto& file : run->inputs->others) {
      if (is_profiler_tool(file.first)) add(file);
    }
  }
  return facts;
}

bool ran_alike(const Program& program, const Observation& a, const Observation& b) {
  const bool calls_only = (a.threaded || b.threaded) && program.threads != ThreadPolicy::cost;
  const Scope scope = calls_only ? Scope::own_calls : Scope::own_costs;
  return (a.static_executable || a.digest(scope) == b.digest(scope)) && a.output == b.output &&
         a.errors == b.errors;
}

Finding not_comparable(const Group& a, const Group& b) {
  Finding finding{.check = Check::cpu_invariance, .fault = Fault::suite, .advisory = true};
  finding.message = fmt::format(
      "Not comparable: shard {} ran on another toolchain than shard {}, and its results differ.",
      list_of(b.shards, 3), list_of(a.shards, 3));
  finding.details = contradictions(a.facts, b.facts);
  finding.advice =
      "The toolchain may be the cause, so the program is not blamed. Give all shards the same "
      "compiler, libraries and profiler.";
  return finding;
}

/// What groups say alike stands once.
void append_new(Findings& to, Findings more) {
  std::erase_if(more, [&](const Finding& finding) {
    return std::any_of(to.begin(), to.end(), [&](const Finding& known) {
      return known.message == finding.message && known.setting == finding.setting &&
             known.details == finding.details;
    });
  });
  append(to, std::move(more));
}

void append_new(Strings& to, const Strings& more) {
  for (const std::string& text : more) {
    if (std::find(to.begin(), to.end(), text) == to.end()) to.push_back(text);
  }
}

/// Explains differences without the program's binary, and although it lay in other folders.
class ShardEvidence {
 public:
  ShardEvidence(const std::string& program, const std::vector<Portion>& portions,
                const ResultsFolder& results)
      : program_(program), results_(results) {
    for (const Portion& portion : portions) {
      for (const RunResult* run : usable_runs(portion.runs))
        shards_[&*run->observation] = portion.shard;
    }
  }

  /// It refers to this.
  Evidence evidence() {
    Evidence result = evidence_of(results_, [this](std::string_view object, uint64_t address) {
      const Origin* origin = find_value(origins_[std::string(file_name(object))], address);
      return origin != nullptr ? std::optional(*origin) : std::nullopt;
    });
    result.profiles = [this](const Observation& run) { return profiles_of(run); };
    return result;
  }

 private:
  std::vector<Profile> profiles_of(const Observation& run) {
    const StoredShard* shard = shards_.at(&run);
    if (loaded_.insert(shard).second) {
      for (const auto& [object, places] : read_origins(shard->journal_path(), program_)) {
        for (const auto& [origin, addresses] : places) {
          for (const uint64_t address : addresses) origins_[object].try_emplace(address, origin);
        }
      }
    }
    std::vector<Profile> profiles = stored_profiles(results_, run.profiles);
    for (Profile& profile : profiles) {
      for (std::string& name : profile.names) {
        if (!name.starts_with('/')) continue;
        if (first_ == nullptr || first_ == shard) paths_[std::string(file_name(name))].insert(name);
        name = usual_path(name);
      }
    }
    if (first_ == nullptr) first_ = shard;
    return profiles;
  }

  /// Of the first shard's paths to a file of that name, the one that ends most like this.
  std::string usual_path(const std::string& path) {
    const std::set<std::string>& known = paths_[std::string(file_name(path))];
    const auto likeness = [&](const std::string& other) {
      return std::mismatch(path.rbegin(), path.rend(), other.rbegin(), other.rend()).first;
    };
    if (known.empty() || known.contains(path)) return path;
    return *std::max_element(known.begin(), known.end(),
                             [&](auto& a, auto& b) { return likeness(a) < likeness(b); });
  }

  const std::string& program_;
  const ResultsFolder& results_;
  std::map<const Observation*, const StoredShard*> shards_;
  std::set<const StoredShard*> loaded_;
  const StoredShard* first_ = nullptr;
  /// Both by a file's name.
  std::map<std::string, std::set<std::string>> paths_;
  std::map<std::string, std::map<uint64_t, Origin>> origins_;
};

/// Each portion names the compilers of the functions that ran in it.
std::string all_compilers(const std::vector<Portion>& portions) {
  std::set<std::string> names;
  for (const Portion& portion : portions) {
    const std::string* list =
        find_value(portion.record->result.facts.toolchain, std::string("compiler"));
    if (list == nullptr) continue;
    for (const std::string& name : split(replace_all(*list, compiler_separator, "\n"), "\n"))
      names.insert(name);
  }
  return join({names.begin(), names.end()}, compiler_separator);
}

}  // namespace

void require_one_build(const Program& program, const std::vector<Portion>& portions) {
  for (const Portion& a : portions) {
    const Runs first = usable_runs(a.runs);
    if (first.empty()) continue;
    for (const Portion& b : portions) {
      const Runs other = usable_runs(b.runs);
      if (other.empty() || a.record->result.facts.code == b.record->result.facts.code ||
          ran_alike(program, *first[0]->observation, *other[0]->observation) ||
          !contradictions(toolchain_in(a), toolchain_in(b)).empty())
        continue;
      throw machine_error(
          fmt::format("cannot merge:\n{} is foreign: it ran another build of {} than {}, from "
                      "another source or with other flags of the toolchain",
                      b.shard->name(), program.name, a.shard->name()));
    }
  }
}

void judge_across_shards(const Plan& plan, size_t program, const std::vector<Portion>& portions,
                         const GoldenGate& gate, const ResultsFolder& results,
                         ProgramResult& result) {
  const PlannedProgram& planned = plan.programs()[program];
  const std::span<RunResult> runs(portions[0].runs.data(), plan.runs_of(program));
  const Runs usable = usable_runs(runs);
  for (const Portion& portion : portions) {
    if (result.facts.compiler.empty()) result.facts = portion.record->result.facts;
  }
  result.notices = limits_of(planned, usable);

  const std::vector<Group> builds = grouped(portions, toolchain_in);
  Findings doubts;
  for (const Group& build : builds) {
    if (!ran_alike(*planned.program, *builds[0].runs[0]->observation, *build.runs[0]->observation))
      doubts.push_back(not_comparable(builds[0], build));
  }
  ShardEvidence source(planned.program->name, portions, results);
  if (doubts.empty()) {
    result.comparison = compare_settings(planned, usable, source.evidence());
  } else {
    result.comparison = with_levels(doubts, planned.policy);
    for (const Group& build : builds)
      append_new(result.comparison, compare_settings(planned, build.runs, source.evidence()));
  }

  const std::string compilers = all_compilers(portions);
  const auto golden_facts = [&](const Portion& portion) {
    Toolchain facts = portion.record->result.facts.toolchain;
    if (builds.size() == 1 && facts.contains("compiler")) facts["compiler"] = compilers;
    return facts;
  };
  for (const Group& group : grouped(portions, golden_facts)) {
    ProgramResult part;
    part.facts.toolchain = group.facts;
    gate.judge(plan, program, group.runs, findings_so_far(runs, result), part);
    append_new(result.golden, std::move(part.golden));
    append_new(result.notices, part.notices);
    if (doubts.empty()) result.patch = part.patch;
  }
}

}  // namespace samegrind
