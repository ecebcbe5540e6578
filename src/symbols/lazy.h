#pragma once

#include <atomic>
#include <memory>

namespace samegrind {

/// A value that is built on first use and never changes after. Nobody waits: threads that race
/// each build it, and all but one throw theirs away.
template <typename T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  ~Lazy() { delete peek(); }

  template <typename Build>
  const T& get(Build build) const {
    const T* value = peek();
    if (value != nullptr) return *value;
    auto built = std::make_unique<const T>(build());
    return value_.compare_exchange_strong(value, built.get()) ? *built.release() : *value;
  }

  /// Null until it is built.
  [[nodiscard]] const T* peek() const { return value_.load(std::memory_order_acquire); }

 private:
  mutable std::atomic<const T*> value_ = nullptr;
};

}  // namespace samegrind
