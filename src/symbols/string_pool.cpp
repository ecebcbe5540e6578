#include "symbols/string_pool.h"

#include <algorithm>

namespace samegrind {

std::string_view StringPool::intern(std::string_view text) {
  if (text.empty()) return {};
  Shard& shard = shards_.at(text.size() % shards_.size());
  const std::lock_guard lock(shard.mutex);
  if (const auto it = shard.strings.find(text); it != shard.strings.end()) return *it;
  auto* copy = static_cast<char*>(shard.memory.allocate(text.size(), 1));
  std::copy(text.begin(), text.end(), copy);
  return *shard.strings.emplace(copy, text.size()).first;
}

}  // namespace samegrind
