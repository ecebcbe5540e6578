#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

namespace samegrind {

/// Owns a memory mapping.
class Mapping {
 public:
  Mapping() = default;
  /// The file, read-only. If it shrinks, what is gone reads as zeros.
  Mapping(int fd, size_t size);
  /// Zeroed, writable memory.
  explicit Mapping(size_t size);

  /// Null if the mapping failed; `errno` then says why.
  [[nodiscard]] char* data() const { return data_.get(); }
  [[nodiscard]] std::string_view bytes() const {
    return {data(), data() != nullptr ? data_.get_deleter().size : 0};
  }

  /// Has the kernel provide the first bytes now, so that whoever fills them meets no page faults.
  void populate(size_t size) const;

  /// Gives back the memory under this part of a mapped file. It is read again if it is touched.
  static void release_file_pages(std::string_view part);

 private:
  struct Unmap {
    size_t size;
    void operator()(char* address) const;
  };

  Mapping(size_t size, int protection, int flags, int fd);

  std::unique_ptr<char, Unmap> data_{nullptr, Unmap{}};
};

}  // namespace samegrind
