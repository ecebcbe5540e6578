#include "shapes.h"

namespace shapes {

// Nothing calls it, so --gc-sections discards it. It is long enough to cover live code from address
// 0.
int unused(const Polygon& polygon) {
  const int sum = weigh_sides(polygon, [](int side) { return side / 3; });
  __asm__ volatile(".fill 30000, 1, 0x90");
  return sum;
}

int perimeter(const Polygon& polygon) {
  return weigh_sides(polygon, [](int side) { return side; }) + longest_side(polygon);
}

}  // namespace shapes
