#include "judge/golden/folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/edits.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/keys.h"
#include "base/lists.h"
#include "base/text.h"

namespace samegrind {
namespace {

/// With their endings, since a patch must match to the byte.
Lines whole_lines(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

constexpr std::string_view extension = ".golden";

std::string in_repository(const std::string& given) {
  const std::string path = real_path(given);
  return relative_path(path, repository_around(path).value_or(real_path(".")));
}

/// In C's quotes, if git would use them.
std::string git_name(const std::string& name) {
  std::string quoted;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    quoted += byte <= ' ' || byte >= 0x7F || c == '"' || c == '\\' ? fmt::format("\\{:03o}", byte)
                                                                   : std::string(1, c);
  }
  return quoted == name ? name : '"' + quoted + '"';
}

/// A minimal patch in git's format that turns `before` into `after`, or without `before` makes the
/// file. `path` counts from the repository's root.
std::string patch_for(const std::string& path, const std::optional<std::string>& before,
                      std::string_view after) {
  if (before == after) return "";
  const std::vector<EditedLine> edits =
      edits_between(whole_lines(before ? std::string_view(*before) : ""), whole_lines(after));
  constexpr size_t context = 3;
  std::vector<bool> shown(edits.size());
  for (size_t i = 0; i < edits.size(); ++i) {
    for (size_t k = i - std::min(i, context);
         edits[i].mark != ' ' && k < std::min(edits.size(), i + context + 1); ++k)
      shown[k] = true;
  }

  const std::string from = git_name("a/" + path);
  const std::string to = git_name("b/" + path);
  std::string patch =
      fmt::format("diff --git {} {}\n{}--- {}\n+++ {}\n", from, to,
                  before ? "" : "new file mode 100644\n", before ? from : "/dev/null", to);
  // How many lines of each side have gone by.
  std::array<size_t, 2> passed{};
  for (size_t i = 0; i < edits.size();) {
    const std::array<size_t, 2> start = passed;
    const bool in_hunk = shown[i];
    std::string hunk;
    for (; i < edits.size() && shown[i] == in_hunk; ++i) {
      const auto& [mark, text] = edits[i];
      passed = {passed[0] + (mark != '+' ? 1 : 0), passed[1] + (mark != '-' ? 1 : 0)};
      hunk += fmt::format("{}{}{}", mark, text,
                          text.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    }
    const auto range = [&](size_t side) {
      const size_t count = passed.at(side) - start.at(side);
      return fmt::format("{},{}", start.at(side) + (count == 0 ? 0 : 1), count);
    };
    if (in_hunk) patch += fmt::format("@@ -{} +{} @@\n{}", range(0), range(1), hunk);
  }
  return patch;
}

bool is_comment(std::string_view line) { return trim(line).starts_with('#'); }

/// Without comments and line endings.
Lines statements_of(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    if (const std::string_view line = take_line(text); !is_comment(line)) lines.push_back(line);
  }
  return lines;
}

/// The lines of `text`, with the comments and the line endings that `old` has.
std::string with_comments_of(std::string_view old, std::string_view text) {
  if (old.empty()) return std::string(text);
  const std::string_view body = without_byte_order_mark(old);
  const std::string ending = contains(old, "\r\n") ? "\r\n" : "\n";
  std::string result(old.substr(0, old.size() - body.size()));
  const Lines lines = whole_lines(body);
  auto next = lines.begin();
  const auto copy = [&](std::string_view line) {
    result.append(line).append(line.ends_with('\n') ? "" : ending);
  };
  const auto copy_comments = [&] {
    for (; next != lines.end() && is_comment(*next); ++next) copy(*next);
  };
  for (const EditedLine& line : edits_between(statements_of(body), statements_of(text))) {
    if (line.mark == '+') {
      copy(line.text);
      continue;
    }
    copy_comments();
    if (line.mark == ' ') copy(*next);
    ++next;
  }
  copy_comments();
  return result;
}

/// The text that a file is to have, given what it has now.
std::string updated_text(const Golden& golden, const std::string& old) {
  if (says_the_same(old, golden)) return old;
  // An editor's indentation may not go with that of the new lines.
  const std::string merged = with_comments_of(old, golden_text(golden));
  return says_the_same(merged, golden) ? merged : golden_text(golden);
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
  for (const std::string& path : value_or_empty(files_, safe_file_name(program)))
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
  for (const auto& [stem, files] : left) paths += files;
  return paths;
}

std::string usual_golden_path(const GoldenFiles& files, const std::string& program) {
  return join_path(files.folder, safe_file_name(program).append(extension));
}

std::string path_to_record(const GoldenFiles& files, const std::string& program,
                           const Toolchain& toolchain, const std::vector<Golden>& existing,
                           const Golden* replaced) {
  if (replaced != nullptr) return replaced->path;
  std::string usual = usual_golden_path(files, program);
  if (std::ranges::count(existing, usual, &Golden::path) == 0) return usual;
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
