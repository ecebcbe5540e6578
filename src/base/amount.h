#pragma once

namespace samegrind {

/// Holds any 64-bit count, signed or not, and any difference of two.
using Amount = __int128_t;

inline Amount magnitude(Amount amount) { return amount < 0 ? -amount : amount; }

}  // namespace samegrind
