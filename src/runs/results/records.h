// Files of records, one a line: a checksum, the record's kind, and JSON. A line that was torn by a
// crash, or changed since, is known by its checksum.
#pragma once

#include <string>
#include <string_view>

#include "runs/results/fields.h"

namespace samegrind {

constexpr size_t checksum_digits = 16;

inline std::string record_line(std::string_view kind, const codec::Value& json) {
  const std::string body = std::string(kind) + " " + json.dump();
  return to_hex(digest_of(body), checksum_digits) + " " + body + "\n";
}

template <typename T>
std::string record_of(std::string_view kind, const T& value) {
  return record_line(kind, codec::encode(value));
}

struct RecordLine {
  std::string_view line;
  std::string_view kind;
  std::string_view json;

  [[nodiscard]] codec::Value value() const { return codec::Value::parse(json); }

  template <typename T>
  [[nodiscard]] T as() const {
    T result{};
    codec::decode(value(), result);
    return result;
  }
};

enum class Damage { refuse, skip };

/// Shows each record to `visit`. Damage is a machine error that names the line, or is passed over.
/// Gives the number of lines that were.
size_t read_records(const std::string& path, Damage damage,
                    const std::function<void(const RecordLine&)>& visit);

}  // namespace samegrind
