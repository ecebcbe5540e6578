#pragma once

#include <vector>

#include "model/waiver.h"
#include "suite/yaml.h"

namespace samegrind {

std::vector<Waiver> read_waivers(const Yaml& value);

}  // namespace samegrind
