// Chooses a test in a GoogleTest program that has already applied its filter, and found none. Its
// own way, to apply another filter, takes a time that grows with the number of tests.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/tracer/task.h"

namespace samegrind::tracer {

class GoogleTests {
 public:
  /// Finds the tests of the `UnitTestImpl` at this address. It finds none unless all are laid out
  /// as it expects, which they are from version 1.8 with libstdc++.
  GoogleTests(const Task& task, uint64_t registry);

  [[nodiscard]] bool empty() const { return tests_.empty(); }
  /// Whether exactly one has that name, as in "Suite.Test".
  [[nodiscard]] bool has(const std::string& name) const { return tests_.count(name) == 1; }
  /// In a fork of that task.
  void choose(const Task& child, const std::string& name) const;

 private:
  struct Test {
    uint64_t suite;
    uint64_t address;
  };

  bool read_suite(const Task& task, uint64_t suite);

  /// The addresses of its vectors of suites, and of their indexes.
  uint64_t suites_ = 0;
  uint64_t order_ = 0;
  std::multimap<std::string, Test> tests_;
};

}  // namespace samegrind::tracer
