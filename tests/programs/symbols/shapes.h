// With first.cpp and second.cpp, a program that has much of what makes DWARF hard: templates and
// inline functions in several units, lambdas, local classes, cold paths and implicit members.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace shapes {

struct Polygon {
  std::vector<int> sides;
  std::vector<int> angles;
};

__attribute__((always_inline)) inline int checked(int length) {
  if (length < 0) throw std::range_error("a side is negative");
  return length;
}

template <typename Weigh>
int weigh_sides(const Polygon& polygon, Weigh weigh) {
  int sum = 0;
  for (const int side : polygon.sides) sum += weigh(checked(side));
  return sum;
}

__attribute__((noinline)) inline int longest_side(Polygon polygon) {
  std::sort(polygon.sides.begin(), polygon.sides.end());
  return polygon.sides.empty() ? 0 : polygon.sides.back();
}

int perimeter(const Polygon& polygon);

}  // namespace shapes
