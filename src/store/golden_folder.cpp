#include "store/golden_folder.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/keys.h"
#include "store/golden_file.h"
#include "store/patch.h"

namespace samegrind {
namespace {

constexpr std::string_view extension = ".golden";

}  // namespace

GoldenFolder::GoldenFolder(const std::string& path) : path_(shown_path(path)) {
  for (const std::string& name : list_folder(path_)) {
    if (!name.ends_with(extension)) continue;
    const std::string stem =
        name.substr(0, std::min(name.find('@'), name.size() - extension.size()));
    files_[stem].push_back(join_path(path_, name));
  }
}

std::string GoldenFolder::usual_path(const std::string& program) const {
  return join_path(path_, safe_file_name(program).append(extension));
}

std::vector<Golden> GoldenFolder::load(const std::string& program, bool for_update) const {
  std::vector<Golden> goldens;
  const Strings* paths = find_value(files_, safe_file_name(program));
  for (const std::string& path : paths != nullptr ? *paths : Strings()) {
    const std::string text = read_file(path);
    try {
      goldens.push_back(parse_golden(text, path));
    } catch (const Error&) {
      // With several files, a damaged one may be another toolchain's, which cannot be made here.
      if (!for_update || is_from_later_version(text) || *paths != Strings{usual_path(program)})
        throw;
    }
  }
  return goldens;
}

std::string GoldenFolder::new_path(const std::string& program, const Toolchain& toolchain,
                                   const std::vector<Golden>& existing) const {
  std::string usual = usual_path(program);
  const auto takes_it = [&](const Golden& golden) { return golden.path == usual; };
  if (std::none_of(existing.begin(), existing.end(), takes_it)) return usual;
  Hasher hasher;
  for (const auto& [fact, value] : toolchain) {
    hasher.add(fact);
    hasher.add(value);
  }
  return join_path(path_, fmt::format("{}@{}{}", safe_file_name(program),
                                      to_hex(hasher.finish(), 8), extension));
}

bool GoldenFolder::save(const Golden& golden) const {
  const std::string text = golden_text(golden);
  if (is_file(golden.path)) {
    try {
      // A file that says the same keeps its comments and its line endings.
      if (golden_text(parse_golden(read_file(golden.path), golden.path)) == text) return false;
    } catch (const Error&) {
      // It is damaged, and is replaced.
    }
  }
  make_folders(path_);
  write_file(golden.path, text);
  return true;
}

std::string GoldenFolder::patch_to(const Golden& golden) {
  const std::string path = real_path(golden.path);
  const std::string root = repository_around(path).value_or(real_path("."));
  return patch_for(relative_path(path, root),
                   is_file(path) ? std::optional(read_file(path)) : std::nullopt,
                   golden_text(golden));
}

Strings GoldenFolder::orphans(const Strings& programs) const {
  std::map<std::string, Strings> left = files_;
  for (const std::string& program : programs) left.erase(safe_file_name(program));
  Strings paths;
  for (const auto& [stem, files] : left) paths.insert(paths.end(), files.begin(), files.end());
  return paths;
}

}  // namespace samegrind
