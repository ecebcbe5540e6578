#include "model/suite.h"

namespace samegrind {

Strings thread_policy_names() { return {"warn", "calls", "cost"}; }

Strings keep_names() { return {"all", "failing", "none"}; }

std::string name_of(ThreadPolicy policy) {
  return thread_policy_names().at(static_cast<size_t>(policy));
}

Strings golden_level_names() { return {"total", "shape", "cost", "process"}; }
std::string name_of(GoldenLevel level) {
  return golden_level_names().at(static_cast<size_t>(level));
}

std::string name_of(Keep keep) { return keep_names().at(static_cast<size_t>(keep)); }

}  // namespace samegrind
