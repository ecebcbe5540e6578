// The samples of one commit, in the user's cache: a journal and its breakdowns, as one entry.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/cache.h"
#include "base/temporary.h"
#include "model/sample.h"

namespace samegrind {

class CachedJournal {
 public:
  /// Reads what the cache has, if anything.
  CachedJournal(Cache cache, const std::string& commit, Variables secrets);

  /// By their keys.
  [[nodiscard]] const std::map<Digest, Sample>& samples() const { return samples_; }
  /// Its breakdowns must stay where they are until `save`. Any thread may call this.
  void add(Sample sample);
  /// Returns false if there is something new, and the cache cannot be written.
  bool save();

 private:
  Cache cache_;
  Digest key_;
  Variables secrets_;
  TemporaryFolder folder_;
  std::mutex mutex_;
  std::map<Digest, Sample> samples_;
  bool has_news_ = false;
};

}  // namespace samegrind
