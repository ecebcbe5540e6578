#include "model/total.h"

#include <algorithm>

namespace samegrind {

double impact_of(const Change& change) {
  return static_cast<double>(change.after - change.before) /
         static_cast<double>(std::max<Amount>(change.before, 1));
}

double Growth::impact() const { return impact_of(total); }

}  // namespace samegrind
