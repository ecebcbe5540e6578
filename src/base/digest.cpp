#include "base/digest.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <new>

namespace samegrind {

Digest digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

std::string to_hex(const Digest& digest, size_t digits) {
  return fmt::format("{:016x}{:016x}", digest.high, digest.low).substr(0, digits);
}

Hasher::Hasher() : state_(XXH3_createState(), [](XXH3_state_t* state) { XXH3_freeState(state); }) {
  if (!state_) throw std::bad_alloc();
  XXH3_128bits_reset(state_.get());
}

void Hasher::append(std::string_view bytes) {
  XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
}

void Hasher::add(std::string_view text) {
  add(text.size());
  append(text);
}

void Hasher::add(uint64_t number) { XXH3_128bits_update(state_.get(), &number, sizeof number); }

Digest Hasher::finish() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
  return {hash.high64, hash.low64};
}

}  // namespace samegrind
