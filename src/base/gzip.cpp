#include "base/gzip.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

namespace samegrind {
namespace {

/// Real profiles shrink 3 to 30 times; deflate can reach 1,000.
constexpr uint64_t highest_ratio = 200;

constexpr int gzip_only = 16 + MAX_WBITS;

class Inflater {
 public:
  Inflater(ByteSource source, uint64_t always_allowed)
      : source_(std::move(source)), always_allowed_(always_allowed) {
    if (inflateInit2(&stream_, gzip_only) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  size_t read(char* buffer, size_t size) {
    if (state_ == State::unknown) look_at_beginning();
    if (state_ != State::plain) return inflate_some(buffer, size);
    if (stream_.avail_in == 0) return source_(buffer, size);
    const size_t count = std::min<size_t>(size, stream_.avail_in);
    std::memcpy(buffer, stream_.next_in, count);
    skip(count);
    return count;
  }

 private:
  enum class State { unknown, plain, in_member, after_member };

  void look_at_beginning() {
    size_t size = 0;
    for (size_t count = 1; size < 2 && count > 0; size += count) {
      count = source_(input_.data() + size, input_.size() - size);
    }
    offer(size);
    const bool magic = size >= 2 && input_[0] == '\x1f' && input_[1] == '\x8b';
    state_ = magic ? State::in_member : State::plain;
  }

  size_t inflate_some(char* buffer, size_t size) {
    stream_.next_out = reinterpret_cast<Bytef*>(buffer);
    stream_.avail_out = static_cast<uInt>(std::min<size_t>(size, INT32_MAX));
    const uInt room = stream_.avail_out;
    while (stream_.avail_out == room) {
      if (!damage_.empty()) throw GzipError(damage_);
      if (stream_.avail_in == 0) offer(source_(input_.data(), input_.size()));
      const bool input_ended = stream_.avail_in == 0;
      if (state_ == State::after_member) {
        if (input_ended) return 0;
        // Zeros may pad the end; anything else is a further member, as `cat a.gz b.gz` makes.
        while (stream_.avail_in > 0 && *stream_.next_in == 0) skip(1);
        if (stream_.avail_in == 0) continue;
        inflateReset(&stream_);
        state_ = State::in_member;
      }
      step();
    }
    written_ += room - stream_.avail_out;
    if (written_ > always_allowed_ && written_ / highest_ratio > read_) {
      throw LimitError(fmt::format("the gzip data expands past {} MiB and past {} times its size",
                                   always_allowed_ >> 20U, highest_ratio));
    }
    return room - stream_.avail_out;
  }

  void step() {
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_STREAM_END) {
      state_ = State::after_member;
    } else if (status == Z_BUF_ERROR) {
      damage_ = "the gzip data is cut short";
    } else if (status != Z_OK) {
      damage_ = fmt::format("the gzip data is damaged: {}",
                            stream_.msg != nullptr ? stream_.msg : zError(status));
    }
  }

  void offer(size_t size) {
    stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
    stream_.avail_in = static_cast<uInt>(size);
    read_ += size;
  }

  void skip(size_t count) {
    stream_.next_in += count;
    stream_.avail_in -= static_cast<uInt>(count);
  }

  ByteSource source_;
  uint64_t always_allowed_;
  z_stream stream_{};
  State state_ = State::unknown;
  std::string damage_;
  uint64_t read_ = 0;
  uint64_t written_ = 0;
  std::array<char, 65536> input_{};
};

}  // namespace

ByteSource inflated(ByteSource source, uint64_t always_allowed) {
  return [inflater = std::make_shared<Inflater>(std::move(source), always_allowed)](
             char* buffer, size_t size) { return inflater->read(buffer, size); };
}

std::string gzipped(std::string_view bytes) {
  std::string result;
  write_gzipped([&](const ByteSink& write) { write(bytes); },
                [&](std::string_view piece) { result += piece; });
  return result;
}

void write_gzipped(const std::function<void(const ByteSink&)>& produce, const ByteSink& write) {
  z_stream stream{};
  constexpr int memory_level = 8;
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_only, memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream, deflateEnd);
  std::array<char, 65536> piece{};
  const auto step = [&](std::string_view& bytes, int flush) {
    const size_t offered = std::min(bytes.size(), piece.size());
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    const int status = deflate(&stream, flush);
    bytes.remove_prefix(offered - stream.avail_in);
    write({piece.data(), piece.size() - stream.avail_out});
    return status;
  };
  produce([&](std::string_view bytes) {
    while (!bytes.empty()) step(bytes, Z_NO_FLUSH);
  });
  for (std::string_view none; step(none, Z_FINISH) != Z_STREAM_END;) {
  }
}

}  // namespace samegrind
