#include "report/locations.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>
#include <charconv>

#include "base/escape.h"
#include "symbols/demangle.h"

namespace samegrind {
namespace {

void append_number(std::string& out, uint64_t number, int base = 10, size_t width = 0) {
  std::array<char, 20> digits;
  const char* end = std::to_chars(digits.begin(), digits.end(), number, base).ptr;
  const auto size = static_cast<size_t>(end - digits.data());
  if (size < width) out.append(width - size, '0');
  out.append(digits.data(), size);
}

nlohmann::ordered_json json_at(std::string_view function, const Frame& frame) {
  auto object = nlohmann::ordered_json::object();
  if (!function.empty()) object["function"] = function;
  if (!frame.file.empty()) object["file"] = frame.file;
  if (frame.line != 0) object["line"] = frame.line;
  if (frame.column != 0) object["column"] = frame.column;
  if (frame.discriminator != 0) object["discriminator"] = frame.discriminator;
  return object;
}

}  // namespace

void LocationWriter::write_text(const Answer& answer) {
  out_ += "0x";
  append_number(out_, answer.address, 16, style_.digits);
  out_ += '\n';
  for (const Frame& frame : answer.location.frames) {
    append_printable(out_, frame.function.empty() ? "??" : name_of(frame.function));
    out_ += '\n';
    append_printable(out_, frame.file.empty() ? "??" : frame.file);
    out_ += ':';
    // addr2line writes 0 where it knows nothing at all, and ? where it lacks just the line.
    if (frame.line != 0 || frame == Frame{}) {
      append_number(out_, frame.line);
    } else {
      out_ += '?';
    }
    if (frame.line != 0 && frame.discriminator != 0) {
      out_ += " (discriminator ";
      append_number(out_, frame.discriminator);
      out_ += ')';
    }
    out_ += '\n';
  }
}

void LocationWriter::write_json(const Answer& answer) {
  nlohmann::ordered_json json = {{"schema", 1}, {"address", fmt::format("{:#x}", answer.address)}};
  for (const Frame& frame : answer.location.frames)
    json["frames"].push_back(json_at(name_of(frame.function), frame));
  if (answer.location.from_declaration) json["from_declaration"] = true;
  for (const Frame& frame : answer.candidates) json["candidates"].push_back(json_at("", frame));
  for (const Alias& alias : answer.aliases) {
    json["aliases"].push_back(
        json_at(name_of(alias.name), {{}, alias.declaration.file, alias.declaration.line}));
  }
  out_ += json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
  out_ += '\n';
}

std::string_view LocationWriter::name_of(std::string_view function) {
  if (!style_.demangle) return function;
  const auto [it, is_new] = demangled_.try_emplace(function);
  if (is_new) it->second = demangle(function);
  return it->second;
}

std::string text_of(const SymbolStatistics& statistics) {
  std::string text = fmt::format(
      "units: {} of {} loaded\nfunctions: {}\nspans: {}\ninlined calls: {}\nsymbols: {}\nsessions: "
      "{}\n",
      statistics.loaded_units, statistics.units, statistics.functions, statistics.spans,
      statistics.inlined_calls, statistics.symbols, statistics.sessions);
  const CacheCounts& caches = statistics.caches;
  for (const auto& [name, count] : {std::pair("span", caches.span), {"stack", caches.stack}}) {
    text += fmt::format("{} cache: {} hits, {} misses\n", name, count.hits, count.misses);
  }
  return text;
}

}  // namespace samegrind
