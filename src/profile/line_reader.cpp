#include "profile/line_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/gzip.h"
#include "profile/limits.h"

namespace samegrind {

std::string_view LineReader::peek(size_t size) {
  try {
    while (rest_.size() < size && read_more()) {
    }
  } catch (const GzipError&) {
    // The source throws again when a line reaches the damage.
  }
  return rest_.substr(0, size);
}

void LineReader::skip(size_t size) {
  number_ += static_cast<uint64_t>(std::count(rest_.begin(), rest_.begin() + size, '\n'));
  rest_.remove_prefix(size);
}

bool LineReader::find_end_of_line(size_t& size) {
  for (size_t searched = rest_.size(); size == std::string_view::npos; searched = rest_.size()) {
    if (searched > limit::line_bytes || !read_more()) {
      size = searched;
    } else {
      size = rest_.find('\n', searched);
    }
  }
  if (size > limit::line_bytes) {
    throw LimitError(fmt::format("the line is longer than {} MiB", limit::line_bytes >> 20U));
  }
  return !rest_.empty();
}

bool LineReader::read_more() {
  if (!source_) return false;
  // Small enough to stay in the processor's cache.
  constexpr size_t chunk = size_t{128} << 10U;
  const size_t kept = rest_.size();
  if (kept > 0 && rest_.data() != buffer_.data()) std::memmove(buffer_.data(), rest_.data(), kept);
  if (buffer_.size() < kept + chunk) buffer_.resize(2 * kept + chunk);
  buffer_[kept] = 0;
  rest_ = {buffer_.data(), kept};
  const size_t count = source_(buffer_.data() + kept, chunk);
  rest_ = {buffer_.data(), kept + count};
  buffer_[kept + count] = 0;
  if (count == 0) source_ = nullptr;
  return count > 0;
}

}  // namespace samegrind
