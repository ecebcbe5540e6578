// The input is a `.debug_line` section, and serves as the string sections too.
#include "symbols/line_table.h"

#include <cstdlib>

#include "symbols/byte_reader.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace samegrind;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const SpanMap code({{{0x1000, UINT64_MAX}}}, SpanMap::Winner::tightest);
  StringPool strings;
  try {
    const LineTable table(read_line_header({bytes, bytes, bytes, 0, "/folder"}, strings), code);
    uint64_t reached = 0;
    for (const Span& span : table.spans()) {
      if (span.start < reached || span.end <= span.start || table.spans().find(span.start) != &span)
        std::abort();
      reached = span.end;
      strings.intern(table.files().at(table.row(span).file));
      for (const LineRow& row : table.candidates(span)) strings.intern(table.files().at(row.file));
    }
  } catch (const DwarfError&) {
    // A refusal is a right answer.
  }
  return 0;
}
