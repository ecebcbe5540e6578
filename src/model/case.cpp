#include "model/case.h"

#include "base/escape.h"
#include "base/text.h"

namespace samegrind {

const char* CaseId::noun() const {
  if (source.empty()) return "program";
  return is_region() ? "region" : "case";
}

std::string case_key(const std::string& program, const std::string& name) {
  return name.empty() ? program : program + "+" + name;
}

std::string case_label(const std::string& program, const std::string& name) {
  // CTest often has one test for each case, under the same name.
  return name.empty() || name == program ? program : program + " / " + name;
}

std::string case_name(std::string_view given) { return printable(trim(given)); }

Case::Case(Program whole)
    : program(std::make_shared<const Program>(std::move(whole))),
      command(program->command),
      profiler_args(program->profiler_args) {}

Strings Case::lanes() const {
  if (program->may_overlap || !program->locks.empty()) return program->locks;
  // A test has a command of its own.
  return {id.is_test() ? key() : program->name};
}

std::string Case::golden_name() const {
  return program->golden_level() == GoldenLevel::total ? program->name : key();
}

void Case::sign(Finding& finding) const {
  finding.program = program->name;
  if (!id.name.empty()) finding.measurement = id.name;
}

std::map<std::string, Strings> ExpandedSuite::case_names() const {
  std::map<std::string, Strings> all;
  for (const std::string& program : without_cases) all.try_emplace(program);
  for (const Case& subject : cases) {
    Strings& names = all[subject.program->name];
    if (!subject.id.name.empty() && !subject.problem) names.push_back(subject.id.name);
  }
  return all;
}

}  // namespace samegrind
