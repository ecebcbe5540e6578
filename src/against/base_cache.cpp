// An entry is a row of files, each as its name, a zero, its size, a zero and its content. A name
// that begins with `=` is that of a dependency, whose content is its digest.
#include "against/base_cache.h"

#include <fmt/format.h>

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/temporary.h"
#include "matrix/input_files.h"
#include "store/results_folder.h"
#include "store/summary.h"

namespace samegrind {
namespace {

std::string_view take_field(std::string_view& text) {
  const std::string_view field = text.substr(0, text.find('\0'));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

}  // namespace

bool cache_base(const Cache& cache, const Digest& key, const Results& results,
                const FileDigests& dependencies) {
  std::string entry;
  const auto add = [&](const std::string& name, const std::string& content) {
    entry += fmt::format("{}{}{}{}{}", name, '\0', content.size(), '\0', content);
  };
  for (const auto& [path, digest] : dependencies) add("=" + path, to_hex(digest, 32));
  try {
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

bool restore_base(const Cache& cache, const Digest& key, const std::string& folder) {
  const std::optional<Cached> entry = cache.find(key);
  if (!entry) return false;
  make_folders(join_path(folder, results_file::breakdowns));
  InputFiles files;
  for (std::string_view rest = entry->content; !rest.empty();) {
    const std::string name(take_field(rest));
    const uint64_t size = parse_number(take_field(rest)).value_or(0);
    const std::string_view content = rest.substr(0, size);
    rest.remove_prefix(content.size());
    if (!name.starts_with('=')) {
      write_scratch_file(join_path(folder, name), content);
    } else if (to_hex(files.state_of(name.substr(1)), 32) != content) {
      return false;
    }
  }
  return true;
}

}  // namespace samegrind
