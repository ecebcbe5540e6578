#include "model/cpu_variant.h"

#include <algorithm>

#include "base/text.h"

namespace samegrind {
namespace {

Strings words_in(std::string_view function) {
  // The parameters may have vector types, which differ between the variants.
  std::string name = replace_all(function, "(anonymous namespace)", "");
  const size_t clone = name.find("[clone");
  name = name.substr(0, name.find('(')) + " " +
         (clone == std::string::npos ? "" : name.substr(clone + 6));
  return split(lower_case(name), " _.:-<>[],");
}

bool is_processor_word(const std::string& word) {
  static const Strings beginnings =
      split("sse ssse avx evex bmi fma pclmul vpclmul aesni vaes", " ");
  static const Strings names = split(
      "popcnt mmx f16c arch nehalem westmere sandybridge ivybridge haswell broadwell skylake "
      "icelake "
      "cascadelake sapphirerapids",
      " ");
  return is_among(word, names) ||
         std::any_of(beginnings.begin(), beginnings.end(),
                     [&](const std::string& start) { return word.starts_with(start); });
}

bool is_fallback_word(const std::string& word) {
  static const Strings names = split("default generic fallback scalar plain portable", " ");
  return is_among(word, names);
}

/// As in `sse4_2`, `foo.avx2.0` and `arch_x86_64_v3`.
bool is_detail_word(const std::string& word) {
  return parse_number(word) || is_among(word, {"x86", "v2", "v3", "v4", "vl256", "vl512", "vnni"});
}

}  // namespace

std::string family_of(std::string_view function) {
  Strings kept;
  bool follows_processor = false;
  for (const std::string& word : words_in(function)) {
    follows_processor = is_processor_word(word) || is_fallback_word(word) ||
                        (follows_processor && is_detail_word(word));
    if (!follows_processor) kept.push_back(word);
  }
  return join(kept, " ");
}

bool names_processor(std::string_view function, bool or_fallback) {
  const Strings words = words_in(function);
  return std::any_of(words.begin(), words.end(), [&](const std::string& word) {
    return is_processor_word(word) || (or_fallback && is_fallback_word(word));
  });
}

bool names_avx_512(std::string_view function) {
  const Strings words = words_in(function);
  return std::any_of(words.begin(), words.end(), [](const std::string& word) {
    return word.starts_with("avx512") ||
           is_among(word, {"evex", "icelake", "cascadelake", "sapphirerapids", "v4"});
  });
}

}  // namespace samegrind
