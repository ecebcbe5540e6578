#pragma once

#include <array>
#include <memory_resource>
#include <mutex>
#include <string_view>
#include <unordered_set>

namespace samegrind {

/// Keeps one copy of each string for as long as it lives. Any thread may add to it.
class StringPool {
 public:
  std::string_view intern(std::string_view text) {
    if (text.empty()) return {};
    Shard& shard = shards_.at(text.size() % shards_.size());
    const std::lock_guard lock(shard.mutex);
    if (const auto it = shard.strings.find(text); it != shard.strings.end()) return *it;
    auto* copy = static_cast<char*>(shard.memory.allocate(text.size(), 1));
    text.copy(copy, text.size());
    return *shard.strings.emplace(copy, text.size()).first;
  }

 private:
  struct Shard {
    std::mutex mutex;
    std::pmr::monotonic_buffer_resource memory;
    std::unordered_set<std::string_view> strings;
  };
  std::array<Shard, 16> shards_;
};

}  // namespace samegrind
