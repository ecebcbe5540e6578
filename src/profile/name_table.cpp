#include "profile/name_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/digest.h"
#include "base/error.h"
#include "base/phrases.h"
#include "profile/limits.h"
#include "profile/line_reader.h"

namespace samegrind {
namespace {

/// Removes a leading `(number)` from the text and returns the number.
std::optional<uint64_t> take_id(std::string_view& text) {
  if (text.size() < 3 || text[0] != '(' || text[1] < '0' || text[1] > '9') return std::nullopt;
  // The usual kind is worth a way of its own.
  uint64_t small = 0;
  size_t at = 1;
  for (; at < 10 && at < text.size() && text[at] >= '0' && text[at] <= '9'; ++at)
    small = small * 10 + static_cast<uint64_t>(text[at] - '0');
  if (at < text.size() && text[at] == ')') {
    text.remove_prefix(at + 1);
    return small;
  }
  constexpr size_t longest_id = 64;
  const size_t close = text.substr(0, longest_id).find(')');
  if (close == std::string_view::npos) return std::nullopt;
  const std::string_view digits = text.substr(1, close - 1);
  const std::optional<uint64_t> id = parse_decimal_or_hex(digits);
  if (id ? *id > limit::name_id
         : digits.find_first_not_of("0123456789") == std::string_view::npos) {
    throw LimitError(fmt::format("the name id {} is above 2^63 - 1", in_quotes(digits)));
  }
  if (id) text.remove_prefix(close + 1);
  return id;
}

/// `--compress-mangled=yes` builds names from others: `(112)'2'(22)`.
bool is_nested(std::string_view text) { return take_id(text) && (text.empty() || text[0] == '\''); }

}  // namespace

NameTable::Definition& NameTable::Definitions::operator[](uint64_t id) {
  constexpr uint64_t lowest_high = uint64_t{1} << 20U;
  if (id >= lowest_high) return high[id];
  if (id >= low.size()) low.resize(std::min(2 * id + 1, lowest_high));
  return low[id];
}

NameTable::Name NameTable::resolve(Space space, std::string_view text) {
  if (!text.starts_with('(')) text = trim(text);
  const std::optional<uint64_t> id = take_id(text);
  if (!text.empty()) text = trim(text);
  if (!id) return {intern(text), std::nullopt};
  if (text.empty()) return {defined(space, *id), id};

  const NameId name =
      space == Space::function && is_nested(text) ? intern(expand(text)) : intern(text);
  Definitions& definitions = definitions_.at(static_cast<size_t>(space));
  Definition& definition = definitions[*id];
  if (definition.name == 0) ++definitions.count;
  if (definition.made_up && definition.part == part_)
    throw SyntaxError(fmt::format("name id ({}) is used before it is defined", *id));
  if (definition.name != 0 && definition.name != name && definition.part == part_) {
    throw SyntaxError(fmt::format("name id ({}) stands for {}, and now also for {}", *id,
                                  in_quotes(names_[definition.name]), in_quotes(names_[name])));
  }
  definition = {name, part_};
  if (space == Space::function && *id % 2 == 1 && !contains(text, "'")) has_plain_odd_id_ = true;
  return {name, id};
}

NameId NameTable::intern(std::string_view name) {
  if (name.empty()) return 0;
  if (2 * names_.size() > slots_.size()) {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    for (const Slot& slot : old) {
      if (slot.id != 0) find(slot.hash, {}) = slot;
    }
  }
  const auto hash = static_cast<uint32_t>(digest_of(name).low);
  Slot& slot = find(hash, name);
  if (slot.id == 0) {
    slot = {hash, static_cast<NameId>(names_.size())};
    names_.emplace_back(name);
  }
  return slot.id;
}

NameTable::Slot& NameTable::find(uint32_t hash, std::string_view name) {
  for (size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.id == 0 || (slot.hash == hash && names_[slot.id] == name)) return slot;
  }
}

NameId NameTable::defined(Space space, uint64_t id) {
  if (const NameId name = definitions_.at(static_cast<size_t>(space))[id].name; name != 0)
    return name;
  if (space == Space::inlined) return defined(Space::function, id);
  // The loader alone has more files; with fewer, the tables have not met yet.
  constexpr size_t files_of_a_real_run = 8;
  if (from_callgrind_ && has_plain_odd_id_ && space != Space::object &&
      definitions_.at(static_cast<size_t>(Space::file)).count >= files_of_a_real_run) {
    return intern(fmt::format("??? ({})", id));
  }
  // Early versions of Callgrind left these unnamed. The costs still belong to their functions.
  if (space == Space::object || space == Space::file) {
    const NameId name = intern(fmt::format("??? ({})", id));
    definitions_.at(static_cast<size_t>(space))[id] = {name, part_, true};
    oddity_ =
        fmt::format("the {} ({}) is never named", space == Space::object ? "object" : "file", id);
    return name;
  }
  throw SyntaxError(fmt::format("name id ({}) is used before it is defined", id));
}

std::string NameTable::expand(std::string_view text) {
  std::string name;
  while (!text.empty()) {
    if (const std::optional<uint64_t> id = take_id(text)) {
      name += names_[defined(Space::function, *id)];
    } else {
      name += text.front();
      text.remove_prefix(1);
    }
    // Half a line, so that `normalize` can write it out again.
    if (name.size() > limit::line_bytes / 2) {
      throw LimitError(fmt::format("a nested name expands past {} MiB", limit::line_bytes >> 21U));
    }
  }
  nested_bytes_ += name.size();
  if (nested_bytes_ > limit::nested_name_bytes) {
    throw LimitError(
        fmt::format("the nested names expand past {} MiB", limit::nested_name_bytes >> 20U));
  }
  return name;
}

}  // namespace samegrind
