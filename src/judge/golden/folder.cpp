#include "judge/golden/folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/keys.h"
#include "judge/golden/file.h"
#include "judge/golden/patch.h"

namespace samegrind {
namespace {

constexpr std::string_view extension = ".golden";

std::string in_repository(const std::string& given) {
  const std::string path = real_path(given);
  return relative_path(path, repository_around(path).value_or(real_path(".")));
}

/// The text that a file is to have, given what it has now.
std::string updated_text(const Golden& golden, const std::string& old) {
  const auto says_it = [&](const std::string& text, bool in_any_version) {
    try {
      Golden stored = parse_golden(text, golden.path);
      if (in_any_version) stored.version = golden.version;
      return golden_text(stored) == golden_text(golden);
    } catch (const Error&) {
      return false;
    }
  };
  if (says_it(old, true)) return old;
  // An editor's indentation may not go with that of the new lines.
  const std::string merged = with_comments_of(old, golden_text(golden));
  return says_it(merged, false) ? merged : golden_text(golden);
}

}  // namespace

GoldenFolder::GoldenFolder(const std::string& path)
    : path_(shown_path(path)), path_in_repository_(in_repository(path)) {
  for (const std::string& name : list_folder(path_)) {
    if (!name.ends_with(extension)) continue;
    const std::string stem =
        name.substr(0, std::min(name.find('@'), name.size() - extension.size()));
    files_[stem].push_back(join_path(path_, name));
  }
}

GoldenFiles GoldenFolder::read(const std::string& program) const {
  GoldenFiles files{path_, path_in_repository_};
  const Strings* paths = find_value(files_, safe_file_name(program));
  for (const std::string& path : paths != nullptr ? *paths : Strings())
    files.by_path[path] = {in_repository(path), read_file(path)};
  return files;
}

Strings GoldenFolder::orphans(const Cases& cases) const {
  std::map<std::string, Strings> left = files_;
  for (const Case& subject : cases) {
    const Program& program = *subject.program;
    left.erase(safe_file_name(subject.golden_name()));
    // The cases of a program that was not selected are not known.
    if (program.has_cases() && subject.id.name.empty())
      std::erase_if(left, [&](const auto& entry) {
        return entry.first.starts_with(safe_file_name(program.name) + "+");
      });
  }
  Strings paths;
  for (const auto& [stem, files] : left) paths.insert(paths.end(), files.begin(), files.end());
  return paths;
}

std::string usual_golden_path(const GoldenFiles& files, const std::string& program) {
  return join_path(files.folder, safe_file_name(program).append(extension));
}

std::string new_golden_path(const GoldenFiles& files, const std::string& program,
                            const Toolchain& toolchain, const std::vector<Golden>& existing) {
  std::string usual = usual_golden_path(files, program);
  const auto takes_it = [&](const Golden& golden) { return golden.path == usual; };
  if (std::none_of(existing.begin(), existing.end(), takes_it)) return usual;
  Hasher hasher;
  for (const auto& [fact, value] : toolchain.facts()) {
    hasher.add(fact);
    hasher.add(value);
  }
  return join_path(files.folder, fmt::format("{}@{}{}", safe_file_name(program),
                                             to_hex(hasher.finish(), 8), extension));
}

std::vector<Golden> parse_goldens(const GoldenFiles& files, const std::string& program,
                                  bool for_update) {
  std::vector<Golden> goldens;
  for (const auto& [path, file] : files.by_path) {
    try {
      goldens.push_back(parse_golden(file.text, path));
    } catch (const Error& error) {
      if (!for_update || is_from_later_version(file.text)) throw;
      if (files.by_path.size() == 1 && path == usual_golden_path(files, program)) continue;
      // With several files, its toolchain says whether it can be made here.
      try {
        goldens.push_back(parse_golden(without_conflicts(file.text), path));
        goldens.back().conflicted = true;
      } catch (const Error&) {
        throw input_error(
            fmt::format("{}\nIt may be another toolchain's file, so --update leaves it alone. "
                        "Repair it, or delete it.",
                        replace_all(error.what(), "; resolve it, or run with --update", "")));
      }
    }
  }
  return goldens;
}

bool save_golden(const Golden& golden) {
  const std::string old = is_file(golden.path) ? read_file(golden.path) : "";
  const std::string text = updated_text(golden, old);
  if (text == old) return false;
  make_folders(parent_folder(golden.path));
  write_file(golden.path, text);
  return true;
}

std::string golden_patch(const GoldenFiles& files, const Golden& golden) {
  if (const GoldenFiles::File* old = find_value(files.by_path, golden.path))
    return patch_for(old->path_in_repository, old->text, updated_text(golden, old->text));
  const std::string path =
      join_path(files.folder_in_repository, std::string(file_name(golden.path)));
  return patch_for(normal_path(path), std::nullopt, golden_text(golden));
}

}  // namespace samegrind
