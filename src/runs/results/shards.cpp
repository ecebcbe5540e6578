#include "runs/results/shards.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include "base/error.h"
#include "base/files.h"
#include "base/keys.h"
#include "base/phrases.h"
#include "engine/job.h"
#include "runs/results/results_folder.h"
#include "runs/results/summary.h"

namespace samegrind {
namespace {

struct Candidate {
  StoredShard stored;
  /// Whether its journal says which shard it is.
  bool known = false;
  std::string problem;
};

void require_content(const std::string& path, const Digest& expected) {
  if (!is_file(path)) throw machine_error(path + " is missing");
  if (digest_of_file(path) != expected) throw machine_error(path + " was changed or cut short");
}

void verify(StoredShard& shard, const Manifest& manifest) {
  for (const auto& [name, digest] : manifest.files)
    require_content(join_path(shard.folder, name), digest);
  const std::set<std::string> kept(manifest.kept.begin(), manifest.kept.end());
  for (Sample& run : shard.journal.runs) {
    const std::string& folder = run.folder;
    if (!kept.contains(folder)) run.files.clear();
    for (const auto& [name, digest] : run.files) {
      // These names become paths in the merged folder.
      if (!run_file::is_ours(name)) throw machine_error("its journal names " + in_quotes(name));
      require_content(join_path(join_path(shard.folder, folder), name), digest);
    }
  }
}

Candidate read_candidate(const std::string& folder) {
  Candidate candidate{{folder}};
  StoredShard& shard = candidate.stored;
  const std::string summary = join_path(folder, results_file::summary);
  try {
    if (const std::string why = why_not_results(folder); !why.empty()) {
      candidate.problem = folder + " " + why;
      return candidate;
    }
    shard.journal = salvage_journal(shard.journal_path());
    if (shard.journal.header) {
      candidate.known = true;
      shard.header = *shard.journal.header;
      shard.shard = shard.header.shard.value_or(Shard{});
    }
    const std::string name = candidate.known ? shard.name() : folder;
    const Manifest manifest = is_file(summary) ? read_manifest(summary) : Manifest{};
    if (!manifest.complete) {
      candidate.problem = name + " has not finished; run it again with --resume";
    } else if (!manifest.files.contains(results_file::journal)) {
      candidate.problem = name + " is no shard: it holds merged results";
    } else {
      verify(shard, manifest);
      if (!candidate.known || shard.journal.skipped_lines > 0)
        throw machine_error("its journal cannot be read");
    }
  } catch (const Error& error) {
    candidate.problem =
        fmt::format("{} is damaged: {}", candidate.known ? shard.name() : folder, error.what());
  }
  return candidate;
}

/// In what two shards disagree; nothing if they are of one plan.
Strings disagreements(const JournalHeader& odd, const JournalHeader& usual) {
  Strings parts;
  for (const std::string& part : keys_of_both(odd.plan, usual.plan)) {
    const std::string* a = find_value(odd.plan, part);
    const std::string* b = find_value(usual.plan, part);
    if (a != nullptr && b != nullptr && *a == *b) continue;
    const bool is_readable = a != nullptr && b != nullptr && !a->starts_with('#');
    parts.push_back(is_readable ? fmt::format("{} ({}, not {})", part, *a, *b) : part);
  }
  const std::string& a = odd.provenance.commit;
  const std::string& b = usual.provenance.commit;
  if (!a.empty() && !b.empty() && a != b)
    parts.push_back(fmt::format("commit ({:.12}, not {:.12})", a, b));
  return parts;
}

/// The first of the largest group that agrees; null if no folder says what it is.
const StoredShard* most_usual(const std::vector<Candidate>& candidates) {
  using Kind = std::pair<std::map<std::string, std::string>, std::string>;
  const auto kind_of = [](const Candidate& c) {
    return Kind(c.stored.header.plan, c.stored.header.provenance.commit);
  };
  std::map<Kind, size_t> counts;
  for (const Candidate& candidate : candidates) ++counts[kind_of(candidate)];
  const Candidate* best = nullptr;
  for (const Candidate& candidate : candidates) {
    if (candidate.known && (best == nullptr || counts[kind_of(candidate)] > counts[kind_of(*best)]))
      best = &candidate;
  }
  return best != nullptr ? &best->stored : nullptr;
}

Strings problems_of(const std::vector<Candidate>& candidates) {
  const StoredShard* usual = most_usual(candidates);
  Strings problems;
  std::map<unsigned, const StoredShard*> seen;
  for (const auto& [shard, known, problem] : candidates) {
    const Strings odd = known ? disagreements(shard.header, usual->header) : Strings();
    if (!odd.empty()) {
      problems.push_back(fmt::format("{} is foreign: it differs from {} in its {}", shard.name(),
                                     usual->name(), list_of(odd)));
      continue;
    }
    if (!problem.empty()) problems.push_back(problem);
    if (!known) continue;
    if (const auto [first, is_new] = seen.try_emplace(shard.shard.index, &shard); !is_new)
      problems.push_back(
          fmt::format("{} is a duplicate of {}", shard.name(), first->second->folder));
  }
  Strings missing;
  for (unsigned i = 1; usual != nullptr && i <= usual->shard.count; ++i) {
    if (!seen.contains(i)) missing.push_back(Shard{i, usual->shard.count}.name());
  }
  if (missing.size() == 1) problems.push_back(fmt::format("shard {} is missing", missing[0]));
  if (missing.size() > 1)
    problems.push_back(fmt::format("shards {} are missing", list_of(missing, 40)));
  return problems;
}

}  // namespace

std::string StoredShard::journal_path() const { return join_path(folder, results_file::journal); }

std::string StoredShard::name() const { return fmt::format("shard {} ({})", shard.name(), folder); }

std::vector<StoredShard> read_shards(const Strings& folders) {
  std::vector<Candidate> candidates(folders.size());
  tbb::parallel_for(size_t{0}, folders.size(),
                    [&](size_t i) { candidates[i] = read_candidate(folders[i]); });
  if (const Strings problems = problems_of(candidates); !problems.empty())
    throw machine_error("cannot merge:\n" + join(problems, "\n"));
  std::vector<StoredShard> shards(candidates.size());
  for (Candidate& candidate : candidates) {
    StoredShard& place = shards.at(candidate.stored.shard.index - 1);
    place = std::move(candidate.stored);
  }
  return shards;
}

}  // namespace samegrind
