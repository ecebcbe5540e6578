// What the dynamic loader would do for a program.
#pragma once

#include <string>

#include "base/process/command.h"
#include "model/case.h"
#include "model/suite.h"

namespace samegrind {

class ElfFile;

constexpr const char* loader_cache_path = "/etc/ld.so.cache";

/// Changes whenever the loader's cache is written, as it is for most packages that are installed.
std::string loader_cache_stamp();

/// The files that the command names: its executable, and those in its arguments.
Strings files_named_by(const Program& program);

/// The libraries that the executables among those are linked to, by the paths at which the loader
/// finds them in this environment, before any link is followed. It runs none of their code.
Strings linked_libraries(const Program& program, const Strings& environment, CommandRunner& runner);

bool is_go_program(const ElfFile& file);

/// The program's `env`, with what its language needs under Callgrind, and what its totals need.
Variables variables_for(const Case& subject);

/// Whether its command names an executable that is written in Go.
bool names_go_program(const Program& program);

/// Whether it ends in the word of model/choice_words.h, and what is preloaded to follow that.
bool has_choice(const Strings& command);
Variables with_choice(Variables variables);

}  // namespace samegrind
