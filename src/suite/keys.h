// Each kind of map in a suite has a table of its keys. The loader reads by these tables, and
// cli/pages writes schemas/suite.schema.json from them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/lists.h"
#include "suite/expander.h"
#include "suite/schema.h"
#include "suite/values.h"
#include "suite/yaml.h"

namespace samegrind {

/// The value of a key, as its reader gets it.
struct KeyValue {
  const Yaml& yaml;
  /// Names it in errors.
  std::string key;
  Expander& expander;

  /// With its variables expanded.
  [[nodiscard]] std::string text() const { return expander.text(yaml); }
  /// Absolute, and with its links resolved.
  [[nodiscard]] std::string path() const { return real_path(expander.path(yaml)); }
  [[nodiscard]] Error error(std::string_view cause) const { return yaml.error(cause); }
};

template <typename Target>
struct SuiteKey {
  using Reader = std::function<void(const KeyValue&, Target&)>;

  std::string name;
  /// Empty for a key that has to be read before all others.
  Reader read;
  schema::Type type;
  /// What an editor shows.
  std::string description;
};

/// In the order in which they are read.
template <typename Target>
using SuiteKeys = std::vector<SuiteKey<Target>>;

/// A reader that sets one member to what `read` gives.
template <typename Target, typename Member, typename Read>
auto into(Member Target::*member, Read read) {
  return [=](const KeyValue& value, Target& target) { target.*member = std::invoke(read, value); };
}

/// A reader for an enum, or a bool, whose values have these names.
template <typename Target, typename Member>
auto choice(Member Target::*member, const Strings& names = {"false", "true"}) {
  return into(member, [names](const KeyValue& value) {
    return static_cast<Member>(read_choice(value.yaml, value.key, names));
  });
}

/// The same key, for a map that sets `Outer::defaults` with it.
template <typename Outer>
SuiteKey<Outer> as_default(const SuiteKey<Program>& key) {
  const auto read = [&key](const KeyValue& value, Outer& outer) {
    key.read(value, outer.defaults);
  };
  return {key.name, read, key.type, key.description};
}

/// Throws unless the value is a map with no other keys. `what` names it for the user.
template <typename Target>
void allow_only(const SuiteKeys<Target>& keys, const Yaml& map, std::string_view what) {
  map.allow_only(what, strings_of(keys, &SuiteKey<Target>::name));
}

template <typename Target>
void read_keys(const SuiteKeys<Target>& keys, const Yaml& map, Expander& expander, Target& target) {
  for (const SuiteKey<Target>& key : keys) {
    const Yaml* value = map.find(key.name);
    if (value != nullptr && key.read) key.read({*value, key.name, expander}, target);
  }
}

/// Does both, for a target that begins empty.
template <typename Target>
Target read_map(const SuiteKeys<Target>& keys, const KeyValue& value, std::string_view what) {
  allow_only(keys, value.yaml, what);
  Target target;
  read_keys(keys, value.yaml, value.expander, target);
  return target;
}

/// The type of a map that has these keys, and also follows `rules`.
template <typename Target>
schema::Type map_with(const SuiteKeys<Target>& keys,
                      const schema::Type& rules = schema::map_or_nothing) {
  const auto property = [](const auto& key) {
    return schema::property(key.name, key.description, key.type);
  };
  return schema::only(strings_of(keys, property), rules);
}

}  // namespace samegrind
