#include "runs/trees/roots.h"

#include <elf.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "symbols/elf_file.h"

namespace samegrind {
namespace {

/// What stands between the paths in a command's word or in a variable.
constexpr std::string_view between_paths = " \t\n=:,;@\"'`<>|&()";

/// Whether a slash after this text begins an absolute path, and does not continue another path.
bool begins_path(std::string_view before) {
  if (before.ends_with("://")) return true;
  const std::string_view word = before.substr(before.find_last_of(between_paths) + 1);
  // As in -I/usr/include.
  return word.empty() || (word.starts_with('-') && word.find_first_of("/.") == std::string::npos);
}

}  // namespace

std::string Roots::moved(const std::string& text,
                         const std::function<bool(const std::string&)>& wanted) const {
  std::string result;
  size_t done = 0;
  for (size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, std::max(at + 1, done))) {
    const size_t end = at + from.size();
    const std::string rest =
        text.substr(end, std::min(text.find_first_of(between_paths, end), text.size()) - end);
    if (!begins_path(std::string_view(text).substr(0, at)) || (!rest.empty() && rest[0] != '/') ||
        (wanted && !wanted(to + rest)))
      continue;
    result.append(text, done, at - done).append(to);
    done = end;
  }
  return result.append(text, done);
}

Variables Roots::moved(Variables variables) const {
  for (auto& [name, value] : variables) value = moved(value);
  return variables;
}

Program Roots::moved(Program program) const {
  for (Strings* texts : {&program.command, &program.own, &program.profiler_args}) {
    for (std::string& text : *texts) text = moved(text);
  }
  for (std::string* path : {&program.executable, &program.cwd, &program.stdin_path})
    *path = moved(*path);
  program.env = moved(program.env);
  return program;
}

std::optional<Digest> loaded_digest(const std::string& path, const std::string& root) try {
  if (!is_file(path) || read_file(path, 4) != "\177ELF") return std::nullopt;
  const ElfFile file(path);
  Hasher hasher;
  for (const Section& section : file.sections()) {
    hasher.add(section.name);
    if ((section.flags & SHF_ALLOC) == 0) continue;
    hasher.add(section.addresses.end);
    if (section.type != SHT_NOTE) hasher.add(replace_all(section.bytes, root + "/", "/"));
  }
  return file.sections().empty() ? std::nullopt : std::optional(hasher.finish());
} catch (const Error& error) {
  rethrow_if_machine(error);
  return std::nullopt;
}

bool is_within(const std::string& path, const std::string& folder) {
  return path == folder || path.starts_with(folder + "/");
}

}  // namespace samegrind
