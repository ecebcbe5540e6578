// For the files of this folder that write JSON.
#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "base/text.h"
#include "model/finding.h"

namespace samegrind {

using Json = nlohmann::ordered_json;

/// Names need not be UTF-8, but JSON must be. And GitHub's runner obeys `##[` wherever it stands.
inline std::string text_of(const Json& json, int indent = 2) {
  return replace_all(json.dump(indent, ' ', false, Json::error_handler_t::replace), "##[",
                     "##\\u005b") +
         "\n";
}

Json json_value_of(const Finding& finding);

}  // namespace samegrind
