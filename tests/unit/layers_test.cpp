// A folder of src/ includes only folders in rows above its own, in the table that the manual gives.
#include <filesystem>
#include <map>

#include "support/sandbox.h"

namespace samegrind {
namespace {

std::map<std::string, size_t> rows_of_folders() {
  const std::string page = read_file(SAMEGRIND_SOURCE_DIR "/docs/how-it-works.md");
  std::string_view table = std::string_view(page).substr(page.find("| Folders |"));
  std::map<std::string, size_t> rows;
  for (size_t row = 0; table.starts_with('|'); ++row) {
    const Strings columns = split(take_line(table), "|");
    if (row < 2) continue;
    for (const std::string& folder : split(columns.at(0), "`, ")) rows[folder] = row;
  }
  return rows;
}

/// The first folder in each `#include "..."` of the files below `path`, with one file that has it.
void find_includes(const std::string& path, std::map<std::string, std::string>& found) {
  if (is_folder(path)) {
    for (const std::string& name : list_folder(path)) find_includes(join_path(path, name), found);
    return;
  }
  for (const std::string& line : split(read_file(path), "\n")) {
    if (line.starts_with("#include \"")) found[split(line, "\"/").at(1)] = path;
  }
}

TEST(Layers, AFolderIncludesOnlyThoseAboveIt) {
  const std::map<std::string, size_t> rows = rows_of_folders();
  const std::string source = SAMEGRIND_SOURCE_DIR "/src/";
  size_t folders = 0;
  for (const std::string& folder : list_folder(source)) {
    if (!is_folder(source + folder)) continue;
    ++folders;
    ASSERT_TRUE(rows.contains(folder)) << folder << " is not in the table";
    std::map<std::string, std::string> included;
    find_includes(source + folder, included);
    EXPECT_EQ(included.erase(folder), 1) << folder;
    for (const auto& [other, file] : included) {
      EXPECT_TRUE(rows.contains(other) && rows.at(other) < rows.at(folder))
          << file << " includes " << other;
    }
  }
  EXPECT_EQ(folders, rows.size());
  EXPECT_LE(folders, 12);
}

// The linker would silently take the members of one for those of the other.
TEST(Layers, NoTwoHeadersDefineATypeOfOneName) {
  const std::string source = SAMEGRIND_SOURCE_DIR "/src/";
  std::map<std::string, std::string> headers;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source)) {
    const std::string header = entry.path().string().substr(source.size());
    for (const std::string& line :
         split(header.ends_with(".h") ? read_file(source + header) : "", "\n")) {
      const Strings words = split(replace_all(line, "enum class", "enum"), " ");
      if (line.starts_with(' ') || words.size() < 3 || words[1] == "{" ||
          !is_among(words[0], {"struct", "class", "enum"}))
        continue;
      EXPECT_TRUE(headers.emplace(words[1], header).second)
          << words[1] << " is in " << header << " and " << headers[words[1]];
    }
  }
  EXPECT_EQ(headers["Sample"], "model/sample.h");
}

}  // namespace
}  // namespace samegrind
