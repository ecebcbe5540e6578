#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "profile/line_reader.h"
#include "profile/name_table.h"
#include "profile/profile.h"

namespace samegrind {

/// Reads the lines after one part's header into that part.
class BodyReader {
 public:
  struct Options {
    bool from_callgrind = false;
    bool signed_costs = false;
    bool keep_records = true;
  };

  BodyReader(Part& part, NameTable& names, Options options);

  void read_cost_line(std::string_view line);
  struct Stretch {
    size_t bytes = 0;
    size_t lines = 0;
  };
  /// Reads as many self costs in their usual form as the text begins with: most of
  /// a file, and without looking for each line's end first. The text must end with a zero.
  Stretch read_plain_lines(const char* text);

  /// A `key=value` line.
  void read_specification(std::string_view key, std::string_view value, uint64_t line_number);
  /// Throws if a call is still waiting for its cost line.
  void finish();

 private:
  void start_function(std::string_view value, uint64_t line_number);
  void read_call(Fields fields);
  void read_jump(Record::Kind kind, Fields fields);
  Position read_position(Fields& fields) const;
  Position read_target_position(Fields fields) const;
  void add_record(Position position, Fields costs);
  void open_block(const Place& place);

  Part& part_;
  NameTable& names_;
  Options options_;
  bool has_address_;
  bool has_basic_block_;
  bool has_line_;
  /// What relative positions count from.
  Position base_;

  NameId object_ = 0;
  NameId function_file_ = 0;
  NameId file_ = 0;
  NameId inlined_ = 0;
  /// Whether an `fi=` came after the last record.
  bool file_just_entered_ = false;

  /// The last `fn=`. It becomes a block with its first record; without one it only defines a name.
  std::optional<Block> function_;
  bool block_open_ = false;
  std::map<FunctionId, uint64_t> identities_;

  /// What `cob=`, `cfi=`, `cfn=`, `jfi=` and `jfn=` said of the next target.
  std::optional<NameId> callee_object_;
  std::optional<NameId> callee_file_;
  std::optional<NameId> callee_name_;
  std::optional<NameId> jump_file_;
  std::optional<NameId> jump_name_;
  /// What the next cost line belongs to.
  Record next_;
};

}  // namespace samegrind
