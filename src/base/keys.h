#pragma once

#include <map>
#include <set>

namespace samegrind {

/// The keys of both maps, for walking them side by side.
template <typename Key, typename Value>
std::set<Key> keys_of_both(const std::map<Key, Value>& a, const std::map<Key, Value>& b) {
  std::set<Key> keys;
  for (const auto& entry : a) keys.insert(keys.end(), entry.first);
  for (const auto& entry : b) keys.insert(entry.first);
  return keys;
}

/// Null if the key is missing.
template <typename Key, typename Value>
const Value* find_value(const std::map<Key, Value>& map, const Key& key) {
  const auto it = map.find(key);
  return it == map.end() ? nullptr : &it->second;
}

template <typename Key, typename Value>
Value value_or_empty(const std::map<Key, Value>& map, const Key& key) {
  const Value* value = find_value(map, key);
  return value != nullptr ? *value : Value{};
}

}  // namespace samegrind
