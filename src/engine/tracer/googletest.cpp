#include "engine/tracer/googletest.h"

#include <algorithm>
#include <array>

namespace samegrind::tracer {
namespace {

// The offsets of members of `testing::TestSuite` and `testing::TestInfo`.
constexpr uint64_t name_of_suite = 8, tests_of_suite = 48, order_of_suite = 72, suite_runs = 112;
constexpr uint64_t suite_of_test = 0, name_of_test = 32, test_runs = 128, test_matches = 130;
constexpr uint64_t factory_of_test = 136;

/// The vectors lie within so many bytes of a `UnitTestImpl`, at offsets that follow its version.
constexpr uint64_t size_of_registry = 512;

/// With more tests than this, a child is left to know only its own. GoogleTest goes through them
/// all for its summary, and again to destroy them.
constexpr size_t most_known = 1000;

using Words = std::array<uint64_t, 2>;

/// Empty unless a short `std::string` lies there.
std::string string_at(const Task& task, uint64_t address) {
  const auto [text, size] = task.get<Words>(address).value_or(Words{});
  return size < 65536 ? task.read(text, size) : "";
}

/// The same for a `std::vector`.
template <typename T>
std::vector<T> vector_at(const Task& task, uint64_t address) {
  const auto [begin, end] = task.get<Words>(address).value_or(Words{});
  const std::string bytes = end - begin < (64U << 20U) ? task.read(begin, end - begin) : "";
  std::vector<T> elements(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(elements.data()), elements.size() * sizeof(T));
  return elements;
}

/// Whether a vector of the numbers from 0 lies there, in any order.
bool has_order_of(const Task& task, uint64_t address, size_t size) {
  std::vector<int> order = vector_at<int>(task, address);
  std::ranges::sort(order);
  int next = 0;
  return order.size() == size && std::ranges::all_of(order, [&](int i) { return i == next++; });
}

template <typename T>
void shrink_to(const Task& task, uint64_t vector, T only) {
  const uint64_t begin = task.get<uint64_t>(vector).value_or(0);
  task.write(begin, bytes_of(only));
  task.write(vector + sizeof begin, bytes_of(begin + sizeof only));
}

}  // namespace

GoogleTests::GoogleTests(const Task& task, uint64_t registry) {
  const uint64_t end = registry + size_of_registry;
  for (suites_ = registry; suites_ < end; suites_ += sizeof(uint64_t)) {
    const std::vector<uint64_t> suites = vector_at<uint64_t>(task, suites_);
    if (!suites.empty() &&
        std::ranges::all_of(suites, [&](uint64_t suite) { return read_suite(task, suite); })) {
      for (order_ = suites_ + 3 * sizeof(uint64_t); order_ < end; order_ += sizeof(uint64_t)) {
        if (has_order_of(task, order_, suites.size())) return;
      }
    }
    tests_.clear();
  }
}

bool GoogleTests::read_suite(const Task& task, uint64_t suite) {
  const std::string name = string_at(task, suite + name_of_suite);
  const std::vector<uint64_t> tests = vector_at<uint64_t>(task, suite + tests_of_suite);
  if (name.empty() || tests.empty() || !has_order_of(task, suite + order_of_suite, tests.size()) ||
      task.get<char>(suite + suite_runs) != 0)
    return false;
  return std::ranges::all_of(tests, [&](uint64_t test) {
    tests_.emplace(name + "." + string_at(task, test + name_of_test), Test{suite, test});
    return string_at(task, test + suite_of_test) == name && task.get<char>(test + test_runs) == 0 &&
           task.get<char>(test + test_matches) == 0 &&
           task.get<char>(task.get<uint64_t>(test + factory_of_test).value_or(0)).has_value();
  });
}

void GoogleTests::choose(const Task& child, const std::string& name) const {
  const auto [suite, test] = tests_.find(name)->second;
  for (const uint64_t flag : {suite + suite_runs, test + test_runs, test + test_matches})
    child.write(flag, bytes_of(true));
  if (tests_.size() <= most_known) return;
  shrink_to(child, suites_, suite);
  shrink_to(child, order_, 0);
  shrink_to(child, suite + tests_of_suite, test);
  shrink_to(child, suite + order_of_suite, 0);
}

}  // namespace samegrind::tracer
