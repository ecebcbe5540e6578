#include "suite/selection.h"

#include "base/escape.h"

namespace samegrind {

void Invocation::add(const std::string& option, const std::string& value) {
  if (value.starts_with('-')) {
    words.push_back(option + "=" + value);
  } else if (!value.empty()) {
    words.insert(words.end(), {option, value});
  }
}

Invocation Invocation::for_program(const std::string& program) const {
  Invocation narrowed = *this;
  if (command.empty()) narrowed.add("--program", program);
  return narrowed;
}

std::string Invocation::text() const {
  return shell_words(words) + (command.empty() ? "" : " -- " + shell_words(command));
}

}  // namespace samegrind
