#include "judge/golden/toolchain.h"

#include <fmt/format.h>

#include "base/escape.h"
#include "base/files.h"
#include "engine/libraries.h"
#include "engine/own_code.h"
#include "runs/provenance.h"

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

}  // namespace

std::set<std::string> compilers_named_by(const OwnCode& own, Symbolizer& symbolizer) {
  std::set<std::string> compilers;
  for (const std::string& object : own.objects) {
    const ElfFile* file = symbolizer.file(object);
    const Section* comment = file != nullptr ? file->section(".comment") : nullptr;
    for (const std::string& entry : split(comment != nullptr ? comment->bytes : "", {"\0", 1}))
      compilers.insert(printable(trim(entry)));
  }
  if (compilers.empty()) compilers.insert("unknown");
  return compilers;
}

Toolchain golden_toolchain_of(const Case& subject, const Samples& runs, const Strings& environment,
                              const Profiler& profiler, const Probe* cpu, Symbolizer& symbolizer) {
  const Program& program = *subject.program;
  const GoldenLevel level = program.golden_level();
  Toolchain toolchain;
  if (level == GoldenLevel::shape) return toolchain;
  std::set<std::string> libraries;
  for (const Sample* run : runs) {
    toolchain.compilers.insert(run->golden->compilers.begin(), run->golden->compilers.end());
    if (cpu != nullptr && run->golden->asks_cpu) toolchain.cpuid = cpu->cpuid;
    for (const auto& [object, content] : run->inputs->objects) {
      if (owner_of({.object = object}, run->own) != Owner::own) libraries.insert(object);
    }
  }
  const OwnCode own = own_code_of(runs);
  for (const std::string& object : own.objects) {
    if (const ElfFile* file = symbolizer.file(object))
      toolchain.architecture = file->architecture();
  }
  // Without debug information, the objects still name their compilers, though not the flags.
  if (toolchain.compilers.empty()) toolchain.compilers = compilers_named_by(own, symbolizer);
  if (level == GoldenLevel::cost) return toolchain;
  toolchain.profiler = printable(profiler.version);
  if (level == GoldenLevel::total) {
    toolchain.c_library = c_library_here();
    return toolchain;
  }
  if (cpu != nullptr) toolchain.cpu = identity_of(*cpu);
  for (const std::string& path : libraries) {
    if (const ElfFile* file = symbolizer.file(path))
      toolchain.libraries[safe_file_name(file_name(path))] = identity_of(*file);
  }
  // The loader searches this file, and reads the paths, in every run.
  if (is_file(loader_cache_path))
    toolchain.loader_cache = to_hex(digest_of_file(loader_cache_path), id_digits);
  toolchain.path_lengths = fmt::format("command {}, executable {}, folder {}, profiler {}",
                                       join(subject.command, " ").size(), program.executable.size(),
                                       program.cwd.size(), profiler.path.size());
  // Other settings of the suite add padding to it.
  toolchain.environment =
      fmt::format("{} variables, {} bytes", environment.size(), join(environment, " ").size());
  return toolchain;
}

}  // namespace samegrind
