#include "runner/toolchain.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.h"
#include "base/files.h"

namespace samegrind {
namespace {

constexpr size_t id_digits = 12;

std::string identity_of(const ElfFile& file) {
  return file.build_id().empty() ? to_hex(digest_of(file.bytes()), id_digits)
                                 : file.build_id().substr(0, id_digits);
}

std::string identity_of(const Probe& cpu) {
  Hasher hasher;
  for (const auto& [function, variant] : cpu.selection) hasher.add(variant.address);
  return to_hex(hasher.finish(), id_digits);
}

void add_process_facts(const Workshop& workshop, const Program& program,
                       const std::set<std::string>& libraries, Toolchain& toolchain) {
  toolchain["profiler"] = printable(workshop.profiler.version);
  for (const std::string& path : libraries) {
    const ElfFile* file = workshop.symbolizer.file(path);
    if (file != nullptr)
      toolchain["library " + safe_file_name(file_name(path))] = identity_of(*file);
  }
  // The loader searches this file, and reads the paths, in every run.
  constexpr const char* loader_cache = "/etc/ld.so.cache";
  if (is_file(loader_cache))
    toolchain["loader cache"] = to_hex(digest_of_file(loader_cache), id_digits);
  toolchain["path lengths"] = fmt::format(
      "command {}, executable {}, folder {}, profiler {}", join(program.command, " ").size(),
      program.executable.size(), program.cwd.size(), workshop.profiler.path.size());
}

}  // namespace

std::string compiler_named_by(Symbolizer& symbolizer, const std::set<std::string>& objects) {
  std::set<std::string> compilers;
  for (const std::string& object : objects) {
    const ElfFile* file = symbolizer.file(object);
    const Section* comment = file != nullptr ? file->section(".comment") : nullptr;
    for (const std::string& entry : split(comment != nullptr ? comment->bytes : "", {"\0", 1}))
      compilers.insert(printable(trim(entry)));
  }
  return compilers.empty() ? "unknown"
                           : join({compilers.begin(), compilers.end()}, compiler_separator);
}

Toolchain toolchain_of(const Workshop& workshop, const PlannedProgram& planned,
                       const std::vector<const RunResult*>& runs, const Probe* cpu) {
  const GoldenLevel level = planned.program->golden.value_or(GoldenOptions{}).level;
  if (level == GoldenLevel::shape) return {};
  std::set<std::string> compilers;
  std::set<std::string> own;
  std::set<std::string> libraries;
  for (const RunResult* run : runs) {
    compilers.insert(run->golden->compilers.begin(), run->golden->compilers.end());
    for (const auto& [object, content] : run->inputs->objects) {
      (run->observation->is_own(object) ? own : libraries).insert(object);
    }
  }
  Toolchain toolchain;
  for (const std::string& object : own) {
    if (const ElfFile* file = workshop.symbolizer.file(object))
      toolchain["architecture"] = file->architecture();
  }
  // Without debug information, the objects still name their compilers, though not the flags.
  toolchain["compiler"] = compilers.empty()
                              ? compiler_named_by(workshop.symbolizer, own)
                              : join({compilers.begin(), compilers.end()}, compiler_separator);
  const auto asks_cpu = [](const RunResult* run) { return run->golden->asks_cpu; };
  if (cpu != nullptr && !cpu->cpuid.empty() && std::any_of(runs.begin(), runs.end(), asks_cpu))
    toolchain[cpuid_fact] = cpu->cpuid;
  if (level == GoldenLevel::process) {
    add_process_facts(workshop, *planned.program, libraries, toolchain);
    // Other settings of the suite add padding to it.
    const Strings& environment = planned.environments.front();
    toolchain["environment"] =
        fmt::format("{} variables, {} bytes", environment.size(), join(environment, " ").size());
    if (cpu != nullptr) toolchain["cpu"] = identity_of(*cpu);
  }
  return toolchain;
}

}  // namespace samegrind
