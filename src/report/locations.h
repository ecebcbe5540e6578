// The answers of `symbolize`.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "symbols/session.h"

namespace samegrind {

struct LocationStyle {
  bool json = false;
  bool demangle = false;
  /// Of an address in the text layout.
  size_t digits = 16;
};

struct Answer {
  /// As it was asked, also where the byte before it was looked up.
  uint64_t address = 0;
  const Location& location;
  /// Only JSON shows these.
  std::vector<Frame> candidates;
  std::vector<Alias> aliases;
};

/// Appends answers to a text: in the layout of `addr2line -a -f -i`, or as one line of JSON each.
class LocationWriter {
 public:
  LocationWriter(LocationStyle style, std::string& out) : style_(style), out_(out) {}

  void write(const Answer& answer) { style_.json ? write_json(answer) : write_text(answer); }

 private:
  void write_text(const Answer& answer);
  void write_json(const Answer& answer);
  std::string_view name_of(std::string_view function);

  LocationStyle style_;
  std::string& out_;
  std::unordered_map<std::string_view, std::string> demangled_;
};

std::string text_of(const SymbolStatistics& statistics);

}  // namespace samegrind
