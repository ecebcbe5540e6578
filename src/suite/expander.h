#pragma once

#include <set>
#include <string>

#include "model/suite.h"
#include "suite/yaml.h"

namespace samegrind {

/// Replaces `${name}` in a suite's values, and places its paths. `$${` stands for `${`.
///
/// Paths in a suite are relative to its folder, but those on a command line to the current one, and
/// a `--define` does not say whether it is a path. So where one begins a path, it counts from the
/// current folder, unless it only exists beside the suite. In other text it is taken for a path if
/// it comes first, has a slash in it or after it, and exists.
class Expander {
 public:
  /// `vars` may be null. `folder` is the suite's, and absolute.
  Expander(const Yaml* vars, Variables defines, std::string folder);

  std::string text(const Yaml& value);
  /// Absolute.
  std::string path(const Yaml& value);
  /// Expanded as a path if it has a slash, but left relative if it is the suite's own.
  std::string command(const Yaml& value);
  /// A program's whole command.
  Strings command_line(const std::vector<Yaml>& words);

  /// The `--define`s that some of those commands do without.
  [[nodiscard]] Variables secrets() const;

  [[nodiscard]] const std::string& folder() const { return folder_; }

  /// Throws if a `--define` had no effect, which is most likely a typing error.
  void require_defines_used() const;

 private:
  std::string expand(const Yaml& value, bool is_path, size_t depth);
  std::string defined_value(const std::string& value, bool is_path, bool slash_follows) const;

  std::map<std::string, Yaml> vars_;
  Variables defines_;
  std::string folder_;
  std::set<std::string> used_;
  /// What each command has used.
  std::vector<std::set<std::string>> used_by_commands_;
  size_t work_ = 0;
};

}  // namespace samegrind
