// What the standard library's ranges would give, if every supported compiler had their views.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/text.h"

namespace samegrind {

/// The text that a function, or a member, gives for each item.
template <typename Items, typename TextOf>
Strings strings_of(const Items& items, TextOf text_of) {
  Strings texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.emplace_back(std::invoke(text_of, item));
  return texts;
}

/// It points into the items, which must outlive it.
template <typename Item>
std::span<const Item> first_few(const std::vector<Item>& items, size_t most) {
  return std::span(items).first(std::min(items.size(), most));
}

/// Adds the text, unless it is empty or there already.
inline void add_once(Strings& texts, const std::string& text) {
  if (!text.empty() && !is_among(text, texts)) texts.push_back(text);
}

inline Strings& operator+=(Strings& texts, const Strings& more) {
  texts.insert(texts.end(), more.begin(), more.end());
  return texts;
}

inline Strings operator+(Strings texts, const Strings& more) { return std::move(texts += more); }

}  // namespace samegrind
