// The lines and the definitions that a change edits, from the two texts of each file.
#pragma once

#include <string>
#include <string_view>

#include "model/baseline.h"

namespace samegrind {

/// `extensions` has a space between each two: ".h .hpp".
bool has_extension(const std::string& path, std::string_view extensions);

/// Whether the name is that of a file that a compiler reads.
bool is_source_file(const std::string& path);

/// Indentation and empty lines are no edits. A file that one side lacks has an empty text there.
void add_edits(const std::string& path, std::string_view before, std::string_view after,
               SourceEdits& edits);

/// For the present text of any file, once all edits have been added.
void add_uses(const std::string& path, std::string_view text, SourceEdits& edits);

}  // namespace samegrind
