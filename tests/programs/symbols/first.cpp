#include <cstdio>

#include "shapes.h"

int main(int argc, char** /*argv*/) {
  struct Local {
    __attribute__((noinline)) static int twice(int n) { return 2 * n; }
  };
  shapes::Polygon polygon;
  for (int i = 0; i < 40 * argc; ++i) polygon.sides.push_back(i * 7 % 11);
  const auto square = [](int side) __attribute__((noinline)) { return side * side; };
  const int squares = shapes::weigh_sides(polygon, square);
  polygon.sides.push_back(-argc);
  try {
    return shapes::perimeter(polygon);
  } catch (const std::range_error& error) {
    std::printf("%d %d %s\n", squares, Local::twice(shapes::longest_side(polygon)), error.what());
  }
}
