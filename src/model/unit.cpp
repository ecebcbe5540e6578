#include "model/unit.h"

#include "base/escape.h"
#include "base/text.h"

namespace samegrind {

const char* Unit::noun() const {
  if (source.empty()) return "program";
  return is_region() ? "region" : "case";
}

std::string unit_id(const std::string& program, const std::string& name) {
  return name.empty() ? program : program + "+" + name;
}

std::string unit_label(const std::string& program, const std::string& name) {
  // CTest often has one test for each case, under the same name.
  return name.empty() || name == program ? program : program + " / " + name;
}

std::string unit_name(std::string_view given) { return printable(trim(given)); }

}  // namespace samegrind
