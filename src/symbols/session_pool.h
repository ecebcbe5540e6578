#pragma once

#include <memory>
#include <span>

#include "symbols/session.h"

namespace samegrind {

struct SymbolStatistics {
  size_t units = 0;
  size_t loaded_units = 0;
  size_t symbols = 0;
  /// In the loaded units.
  size_t functions = 0;
  size_t spans = 0;
  size_t inlined_calls = 0;
  size_t sessions = 0;
  CacheCounts caches;
};

/// One session of a binary for each worker that asks.
class SessionPool {
 public:
  explicit SessionPool(const Binary& binary, CacheOptions options = {});
  SessionPool(const SessionPool&) = delete;
  SessionPool& operator=(const SessionPool&) = delete;
  ~SessionPool();

  /// The calling thread's. Do not wait for tasks while using it: the thread could take up one that
  /// uses it too.
  Session& local();

  /// Reads the units that the sampled ranges touch, and no others, in parallel.
  void load(std::span<const AddressRange> ranges);

  /// Not while other threads use their sessions.
  [[nodiscard]] SymbolStatistics statistics() const;

 private:
  struct Sessions;

  const Binary& binary_;
  CacheOptions options_;
  std::unique_ptr<Sessions> sessions_;
};

}  // namespace samegrind
