#include "measure/parts.h"

namespace samegrind {

void drop_inherited_parts(Profile& profile) {
  std::erase_if(profile.parts, [](const Part& part) {
    return part.trigger == "Client Request: samegrind: the parent's";
  });
}

}  // namespace samegrind
