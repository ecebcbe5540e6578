#include "suite/starter.h"

#include <fmt/format.h>

#include <algorithm>

namespace samegrind {
namespace {

std::string yaml_scalar(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '/' || c == '-' || c == '=';
  };
  if (text.size() > 1 && lower_case(text) != "null" &&
      std::all_of(text.begin(), text.end(), plain)) {
    return text;
  }
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    const auto byte = static_cast<unsigned char>(c);
    quoted += byte < 0x20 || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return quoted + '"';
}

}  // namespace

std::string starter_suite(const Strings& command, const std::string& level, const Strings& own) {
  const auto list = [](const Strings& texts) {
    Strings words;
    for (const std::string& text : texts)
      words.push_back(yaml_scalar(replace_all(text, "${", "$${")));
    return join(words, ", ");
  };
  const std::string own_line =
      own.empty()
          ? ""
          : fmt::format("    own: [{}]  # the project's libraries, which count as its code\n",
                        list(own));
  return fmt::format(
      R"(# Record the golden file with `samegrind run --update`, then gate with `samegrind run`.
version: 1
repeats: 2          # runs of each program under each setting
timeout: 120s
golden_dir: golden  # without it there is no golden check
settings: auto      # those that make a difference here; `samegrind doctor` lists them
programs:
  {}:
    command: [{}]
{}    golden:
      level: {}  # `shape` holds on any machine; `cost` gates on instruction counts
)",
      yaml_scalar(std::string(file_name(command.at(0)))), list(command), own_line, level);
}

}  // namespace samegrind
