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
  std::string_view intern(std::string_view text);

 private:
  struct Shard {
    std::mutex mutex;
    std::pmr::monotonic_buffer_resource memory;
    std::unordered_set<std::string_view> strings;
  };
  std::array<Shard, 16> shards_;
};

}  // namespace samegrind
