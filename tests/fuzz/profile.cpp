// The input is a profile, perhaps in gzip. What reads as sound must survive `normalize` and `diff`.
#include <cstdlib>

#include "base/error.h"
#include "base/gzip.h"
#include "judge/difference/profiles.h"
#include "profile/canonical.h"
#include "profile/events.h"
#include "profile/reader.h"

namespace {

using namespace samegrind;

void require(bool holds) {
  if (!holds) std::abort();
}

Reading read_in_pieces(std::string_view bytes, Detail detail) {
  LineReader lines(inflated([&bytes](char* buffer, size_t size) {
    const size_t count = bytes.copy(buffer, std::min<size_t>(size, 61));
    bytes.remove_prefix(count);
    return count;
  }));
  return read_profile(lines, detail);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const Reading reading = read_in_pieces(bytes, Detail::records);
  const Reading outline = read_in_pieces(bytes, Detail::outline);
  require(outline.problems.size() == reading.problems.size());
  require(totals_of(outline.profile).costs == totals_of(reading.profile).costs);
  if (!reading.problems.empty()) return 0;
  const bool overflow = CanonicalOrder(reading.profile).overflows();
  const std::string text = canonical_text(reading.profile);
  if (overflow) return 0;
  const Reading again = read_profile(text);
  require(again.problems.empty());
  require(canonical_text(again.profile) == text);
  require(content_digest(again.profile) == content_digest(reading.profile));
  try {
    const DiffRules rules{.event = known_events(reading.profile).back()};
    require(ProfileDiff({reading.profile, again.profile}, {"a", "b"}, rules).functions.empty());
  } catch (const Error&) {
    // It has no costs, or a formula is wrong.
  }
  return 0;
}
