#pragma once

#include <string>

#include "model/suite.h"

namespace samegrind {

constexpr const char* default_suite = "samegrind.yaml";

/// Throws an input error with file, line, column and cause.
Suite load_suite(const std::string& path, const Variables& defines);

/// The same for a file that has this text, or would have.
Suite parse_suite(std::string_view text, const std::string& path, const Variables& defines);

/// The JSON Schema of a suite, with each definition where it is used; see `schema::named`.
std::string suite_schema();

/// One program with every default, run in the current folder.
Suite suite_for_command(const Strings& command);

}  // namespace samegrind
