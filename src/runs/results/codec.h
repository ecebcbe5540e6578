// Turns the model's values into JSON and back without loss, for the files of this folder alone.
// A struct takes part through one `fields` function, which names its members for both directions.
// The names are a stored format: a new member may be added, and is left at its default when an
// older file lacks it, but none may be renamed.
#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "base/digest.h"
#include "model/finding.h"
#include "model/report.h"
#include "model/sample.h"
#include "model/suite.h"
#include "model/toolchain.h"

namespace samegrind::codec {

using Value = nlohmann::json;

/// JSON has no place for bytes that are not UTF-8, so such text becomes an array of them.
Value encode_text(const std::string& text);
std::string decode_text(const Value& value);
Digest decode_digest(const Value& value);
[[noreturn]] void refuse(const std::string& what);

/// Enumerators are stored by name. These are the last of each kind.
constexpr Check last_of(Check /*kind*/) { return Check::waiver; }
constexpr Level last_of(Level /*kind*/) { return Level::error; }
constexpr Fault last_of(Fault /*kind*/) { return Fault::suite; }
constexpr EngineName last_of(EngineName /*kind*/) { return EngineName::callgrind; }
constexpr Keep last_of(Keep /*kind*/) { return Keep::none; }
constexpr GoldenLevel last_of(GoldenLevel /*kind*/) { return GoldenLevel::process; }
constexpr ThreadPolicy last_of(ThreadPolicy /*kind*/) { return ThreadPolicy::cost; }
constexpr Sampling last_of(Sampling /*kind*/) { return Sampling::unpinned; }
constexpr SettingEffect last_of(SettingEffect /*kind*/) { return SettingEffect::unverified; }

template <typename T>
concept Optional = requires(T value) {
  value.has_value();
};
template <typename T>
concept Pair = requires(T value) {
  value.second;
};
template <typename T>
concept Collection = requires(T value) {
  value.begin();
};
template <typename T>
concept Map = requires {
  typename T::mapped_type;
};

template <typename T>
Value encode(const T& value);
template <typename T>
void decode(const Value& json, T& value);

/// The toolchain is stored as its facts, by the names that golden files give them.
Value encode_toolchain(const Toolchain& toolchain);
Toolchain decode_toolchain(const Value& value);

/// Writes each member that it is shown into an object, or reads it from one.
class Members {
 public:
  explicit Members(Value* to) : to_(to) {}
  explicit Members(const Value& from) : from_(&from) {}

  template <typename T>
  Members& operator()(const char* name, T& member) {
    if (to_ != nullptr) {
      // Only what is empty is left out: a number's default may change.
      Value json = encode(member);
      bool blank = json.is_string() ? json.get_ref<const std::string&>().empty() : json.empty();
      // An empty value is not the same as none.
      if constexpr (Optional<T>) blank = !member.has_value();
      if (!blank) (*to_)[name] = std::move(json);
    } else if (const auto it = from_->find(name); it != from_->end()) {
      decode(*it, member);
    }
    return *this;
  }

  /// Shows `visit` the members of an object within this one. Unless `is_there`, that is not
  /// written.
  template <typename Visit>
  Members& group(const char* name, bool is_there, Visit visit) {
    if (to_ != nullptr) {
      if (is_there) visit(Members(&((*to_)[name] = Value::object())));
    } else if (const auto it = from_->find(name); it != from_->end()) {
      visit(Members(*it));
    }
    return *this;
  }

  [[nodiscard]] bool is_reading() const { return to_ == nullptr; }

 private:
  Value* to_ = nullptr;
  const Value* from_ = nullptr;
};

template <typename T>
Value encode(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return encode_text(value);
  } else if constexpr (std::is_same_v<T, Digest>) {
    return to_hex(value, 32);
  } else if constexpr (std::is_same_v<T, Toolchain>) {
    return encode_toolchain(value);
  } else if constexpr (std::is_same_v<T, Amount>) {
    return value < 0 ? Value(static_cast<int64_t>(value)) : Value(static_cast<uint64_t>(value));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return name_of(value);
  } else if constexpr (Optional<T>) {
    return value ? encode(*value) : Value();
  } else if constexpr (Pair<T>) {
    return Value::array({encode(value.first), encode(value.second)});
  } else if constexpr (Collection<T>) {
    Value items = Value::array();
    for (const auto& item : value) items.push_back(encode(item));
    return items;
  } else {
    Value object = Value::object();
    // `Members` that writes changes nothing.
    fields(Members(&object), const_cast<T&>(value));
    return object;
  }
}

template <typename T>
void decode(const Value& json, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    value = decode_text(json);
  } else if constexpr (std::is_same_v<T, Digest>) {
    value = decode_digest(json);
  } else if constexpr (std::is_same_v<T, Toolchain>) {
    value = decode_toolchain(json);
  } else if constexpr (std::is_same_v<T, Amount>) {
    value = json.is_number_unsigned() ? Amount{json.get<uint64_t>()} : Amount{json.get<int64_t>()};
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = json.get<T>();
  } else if constexpr (std::is_enum_v<T>) {
    const std::string name = decode_text(json);
    for (value = T{}; name_of(value) != name; value = static_cast<T>(static_cast<int>(value) + 1)) {
      if (value == last_of(value)) refuse(name);
    }
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (Pair<T>) {
    decode(json.at(0), value.first);
    decode(json.at(1), value.second);
  } else if constexpr (Map<T>) {
    for (const Value& entry : json) {
      typename T::key_type key{};
      decode(entry.at(0), key);
      decode(entry.at(1), value[key]);
    }
  } else if constexpr (Collection<T>) {
    for (const Value& entry : json) {
      typename T::value_type item{};
      decode(entry, item);
      value.insert(value.end(), std::move(item));
    }
  } else {
    fields(Members(json), value);
  }
}

}  // namespace samegrind::codec
