#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

namespace samegrind {

/// Owns a memory mapping.
class Mapping {
 public:
  Mapping() = default;
  /// The file, read-only. If it shrinks, what is gone reads as zeros.
  Mapping(int fd, size_t size);
  /// Zeroed, writable memory.
  explicit Mapping(size_t size);
  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  /// Null if the mapping failed; `errno` then says why.
  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] std::string_view bytes() const { return {data_, size_}; }

  /// Has the kernel provide the first bytes now, so that whoever fills them meets no page faults.
  void populate(size_t size) const;

  /// Gives back the memory under this part of a mapped file. It is read again if it is touched.
  static void release_file_pages(std::string_view part);

 private:
  void adopt(void* address, size_t size);

  char* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace samegrind
