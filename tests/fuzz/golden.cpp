// The input is a golden file. What parses must be written in a form that parses to the same.
#include <cstdlib>

#include "base/error.h"
#include "judge/golden/file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace samegrind;
  std::string text;
  try {
    text = golden_text(parse_golden({reinterpret_cast<const char*>(data), size}, "input"));
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with("input:")) std::abort();
    return 0;
  }
  if (golden_text(parse_golden(text, "written")) != text) std::abort();
  return 0;
}
