// An entry is a row of files, each as its name, a zero, its size, a zero and its content.
#include "runs/results/cached_journal.h"

#include <fmt/format.h>

#include "base/files.h"
#include "runs/results/breakdowns.h"
#include "runs/results/journal.h"
#include "runs/results/results_folder.h"

namespace samegrind {

CachedJournal::CachedJournal(Cache cache, const std::string& commit, Variables secrets)
    : cache_(std::move(cache)),
      key_(digest_of("the samples of " SAMEGRIND_VERSION " for " + commit)),
      secrets_(std::move(secrets)) {
  const std::optional<Cached> entry = cache_.find(key_);
  for (std::string_view rest = entry ? entry->content : ""; !rest.empty();) {
    const std::string name(take_field(rest, '\0'));
    const std::string_view size = take_field(rest, '\0');
    const std::string_view content = rest.substr(0, parse_number(size).value_or(0));
    rest.remove_prefix(content.size());
    make_folders(parent_folder(join_path(folder_.path(), name)));
    write_scratch_file(join_path(folder_.path(), name), content);
  }
  for (Sample& sample :
       salvage_journal(join_path(folder_.path(), results_file::journal), secrets_).runs)
    samples_[sample.key] = sample;
}

void CachedJournal::add(Sample sample) {
  const std::lock_guard lock(mutex_);
  Sample& place = samples_[sample.key];
  place = std::move(sample);
  has_news_ = true;
}

bool CachedJournal::save() {
  if (!std::exchange(has_news_, false)) return true;
  JournalContent content;
  std::set<std::string> names = {results_file::journal};
  for (const auto& [key, sample] : samples_) {
    if (!has_breakdowns(sample)) continue;
    content.runs.push_back(sample);
    bring_breakdowns(sample, folder_.path());
    for (const MeasuredCost& cost : sample.costs)
      names.insert(join_path(results_file::breakdowns, cost.breakdown));
  }
  for (const std::string& name : shared_breakdown_files(folder_.path()))
    names.insert(join_path(results_file::breakdowns, name));
  const Journal written(join_path(folder_.path(), results_file::journal),
                        {.suite = {{.secrets = secrets_}}}, content);
  std::string entry;
  for (const std::string& name : names) {
    const std::string bytes = read_file(join_path(folder_.path(), name));
    entry += fmt::format("{}{}{}{}{}", name, '\0', bytes.size(), '\0', bytes);
  }
  return cache_.add(key_, entry);
}

}  // namespace samegrind
