// An entry is a row of files, each as its name, a zero, its size, a zero and its content. A name
// that begins with `=` is that of a dependency, whose content is its digest.
#include "against/base_cache.h"

#include <elf.h>
#include <fmt/format.h>

#include <set>

#include "against/roots.h"
#include "base/error.h"
#include "base/files.h"
#include "base/temporary.h"
#include "matrix/input_files.h"
#include "store/results_folder.h"
#include "store/secret_paths.h"
#include "store/summary.h"
#include "symbols/elf_file.h"

namespace samegrind {
namespace {

std::string_view take_field(std::string_view& text) {
  const std::string_view field = text.substr(0, text.find('\0'));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

/// As `InputFiles::state_of`, but the same for a program whichever root it was built in. The roots
/// are equally long, and what else follows them is not loaded.
Digest state_in(const std::string& root, const std::string& path, InputFiles& files) {
  if (!is_within(path, root) || !is_file(path) || read_file(path, 4) != "\177ELF")
    return files.state_of(path);
  const ElfFile file(path);
  Hasher hasher;
  for (const Section& section : file.sections()) {
    hasher.add(section.name);
    if ((section.flags & SHF_ALLOC) == 0) continue;
    hasher.add(section.addresses.end);
    if (section.type != SHT_NOTE) hasher.add(replace_all(section.bytes, root + "/", "/"));
  }
  return file.sections().empty() ? files.state_of(path) : hasher.finish();
}

/// Paths in the root begin with a dot.
FileDigests dependencies_of(const Matrix& matrix, const std::string& root) {
  FileDigests dependencies;
  InputFiles now;
  for (const Measurement* run : usable_among(matrix.runs)) {
    for (const FileDigests* files :
         {&run->inputs->objects, &run->inputs->others, &run->inputs->opened}) {
      for (const auto& [path, state] : *files) {
        const std::string name = is_within(path, root) ? "." + path.substr(root.size()) : path;
        if (files == &run->inputs->opened && state != now.state_of(path)) {
          dependencies[name] = digest_of("not as the run found it");
        } else if (!dependencies.contains(name)) {
          dependencies[name] = state_in(root, path, now);
        }
      }
    }
  }
  return dependencies;
}

}  // namespace

bool CachedBase::keep(const Results& results) const {
  std::string entry;
  const auto add = [&](const std::string& name, const std::string& content) {
    entry += fmt::format("{}{}{}{}{}", name, '\0', content.size(), '\0', content);
  };
  try {
    for (const auto& [path, digest] :
         conceal_secrets(dependencies_of(results.report.matrix.value(), root), secrets))
      add("=" + path, to_hex(digest, 32));
    const TemporaryFolder scratch;
    const std::string summary = join_path(scratch.path(), results_file::summary);
    write_summary(summary, {true}, results);
    add(results_file::summary, read_file(summary));
    std::set<std::string> names;
    for (const Measurement& run : results.report.matrix.value().runs) {
      Strings wanted = {results_file::marker};
      for (const UnitCost& unit : run.costs)
        wanted.push_back(join_path(results_file::breakdowns, unit.breakdown));
      for (const std::string& name : wanted) {
        if (names.insert(name).second) add(name, read_file(join_path(run.root, name)));
      }
    }
  } catch (const Error&) {
    return false;
  }
  return cache.add(key, entry);
}

std::optional<Results> CachedBase::restore(const std::string& folder) const try {
  const std::optional<Cached> entry = cache.find(key);
  if (!entry) return std::nullopt;
  make_folders(join_path(folder, results_file::breakdowns));
  InputFiles files;
  for (std::string_view rest = entry->content; !rest.empty();) {
    const std::string name(take_field(rest));
    const uint64_t size = parse_number(take_field(rest)).value_or(0);
    const std::string_view content = rest.substr(0, size);
    rest.remove_prefix(content.size());
    if (!name.starts_with('=')) {
      write_scratch_file(join_path(folder, name), content);
      continue;
    }
    const std::string path = reveal_secrets({{name.substr(1), {}}}, secrets).begin()->first;
    if (to_hex(state_in(root, path.starts_with('.') ? root + path.substr(1) : path, files), 32) !=
        content)
      return std::nullopt;
  }
  return results_in(folder);
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace samegrind
