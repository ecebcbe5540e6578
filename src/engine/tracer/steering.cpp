#include "engine/tracer/steering.h"

#include <cstdio>
#include <set>

#include "model/tracer_log.h"

namespace samegrind::tracer {

uint64_t mix(uint64_t value) {
  for (int round = 0; round < 3; ++round) {
    value = (value + 0x9e3779b97f4a7c15U) * 0xd1342543de82ef95U;
    value ^= value >> 32U;
  }
  return value;
}

uint64_t Steering::draw(int source, uint64_t index) const {
  return mix(mix(uint64_t{variant_of(source)} << 8U | static_cast<uint64_t>(source)) + index);
}

void Steering::say(std::string_view kind, const std::string& text) const {
  static std::set<std::string> said;
  const std::string line = std::string(kind) + text + "\n";
  if (!said.insert(line).second) return;
  FILE* file = log.empty() ? nullptr : std::fopen(log.c_str(), "ae");
  std::fputs((file != nullptr ? line : std::string(tracer_log::log_prefix) + line).c_str(),
             file != nullptr ? file : stderr);
  if (file != nullptr) std::fclose(file);
}

}  // namespace samegrind::tracer
