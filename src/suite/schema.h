// The types of a suite's values, as JSON Schema says them.
#pragma once

#include <fmt/format.h>

#include <string>

#include "base/text.h"

namespace samegrind::schema {

/// The members of a schema, as JSON without the braces around them.
using Type = std::string;

constexpr const char* boolean = R"("type": "boolean")";
constexpr const char* nothing = R"("type": "null")";
constexpr const char* some_text = R"("type": "string", "minLength": 1)";
constexpr const char* map_or_nothing = R"("type": ["object", "null"])";
constexpr const char* filled_map = R"("type": "object", "minProperties": 1)";

/// One that is written once, under this name. cli/pages moves all such definitions to the top.
inline Type named(const std::string& name, const Type& type) {
  return fmt::format(
      R"("allOf": [{{"$ref": "#/definitions/{0}"}}], "definitions": {{"{0}": {{{1}}}}})", name,
      type);
}

inline Type either(const Strings& types) { return R"("anyOf": [{)" + join(types, "}, {") + "}]"; }
inline Type one_of(const Strings& words) {
  return R"("enum": [")" + join(words, R"(", ")") + "\"]";
}
inline Type list(const Type& item) { return R"("type": "array", "items": {)" + item + "}"; }

inline Type matching(const std::string& pattern) {
  return fmt::format(R"("type": "string", "pattern": "{}")", pattern);
}

/// It may stand in quotes. `most` is 0 for any.
inline Type whole_number(unsigned least, unsigned most = 0) {
  return fmt::format(R"("type": ["integer", "string"], "pattern": "^[0-9]+$", "minimum": {}{})",
                     least, most == 0 ? "" : fmt::format(R"(, "maximum": {})", most));
}

/// A map whose keys the user names. `key` is empty for any.
inline Type map(const Type& key, const Type& value, const Type& rules = map_or_nothing) {
  const Type names = key.empty() ? "" : R"(, "propertyNames": {)" + key + "}";
  return fmt::format(R"({}{}, "additionalProperties": {{{}}})", rules, names, value);
}

inline Type map_needing(const Strings& keys) {
  return R"("type": "object", "required": [")" + join(keys, R"(", ")") + "\"]";
}

inline std::string property(const std::string& name, const std::string& description,
                            const Type& type) {
  return fmt::format(R"("{}": {{"description": "{}", {}}})", name, description, type);
}

/// A map with no further keys, but for those that begin with "x-".
inline Type only(const Strings& properties, const Type& rules) {
  return fmt::format(
      R"({}, "properties": {{{}}}, "patternProperties": {{"^x-": true}}, "additionalProperties": false)",
      rules, join(properties, ", "));
}

inline Type text() {
  return named("text", R"("description": "Taken as it is typed. ${name} stands for a variable.",
                          "type": ["string", "number", "boolean", "null"])");
}

inline Type texts() { return named("texts", either({text(), list(text())})); }
inline Type variables() { return named("variables", map(R"("pattern": "^[^=]+$")", text())); }

}  // namespace samegrind::schema
