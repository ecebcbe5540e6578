#include "runs/results/codec.h"

#include <stdexcept>

#include "base/escape.h"
#include "base/phrases.h"

namespace samegrind::codec {

Value encode_text(const std::string& text) {
  if (is_utf8(text)) return text;
  return std::vector<uint8_t>(text.begin(), text.end());
}

std::string decode_text(const Value& value) {
  if (!value.is_array()) return value.get<std::string>();
  std::string text;
  for (const Value& byte : value) text += static_cast<char>(byte.get<uint8_t>());
  return text;
}

Digest decode_digest(const Value& value) {
  const std::string text = decode_text(value);
  const auto high = parse_number(text.substr(0, 16), 16);
  const auto low = text.size() == 32 ? parse_number(text.substr(16), 16) : std::nullopt;
  if (!high || !low) refuse(text);
  return {*high, *low};
}

Value encode_toolchain(const Toolchain& toolchain) { return encode(toolchain.facts()); }

Toolchain decode_toolchain(const Value& value) {
  Toolchain::Facts facts;
  decode(value, facts);
  Toolchain toolchain;
  for (const auto& [name, text] : facts) toolchain.set_fact(name, text);
  return toolchain;
}

void refuse(const std::string& what) { throw std::runtime_error("unexpected " + in_quotes(what)); }

}  // namespace samegrind::codec
