// The results folders that `merge` is given: each is read and proved whole before any is used.
#pragma once

#include <string>
#include <vector>

#include "runs/results/journal.h"

namespace samegrind {

struct StoredShard {
  /// As the user named it.
  std::string folder;
  Shard shard;
  JournalHeader header;
  /// Only the runs whose files were kept list any.
  JournalContent journal;

  [[nodiscard]] std::string journal_path() const;
  /// "shard 2/8 (out/2)".
  [[nodiscard]] std::string name() const;
};

/// In the order of their numbers. Throws a machine error that names each shard that is missing,
/// duplicate, damaged, unfinished or of another plan.
std::vector<StoredShard> read_shards(const Strings& folders);

}  // namespace samegrind
