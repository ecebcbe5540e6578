#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "base/cache.h"
#include "model/source.h"
#include "profile/tally.h"
#include "symbols/binary.h"

namespace samegrind {

/// What ELF and DWARF say of the addresses that a profile has in one object file.
struct ObjectOpinion {
  /// One for each address that was asked about; none if the file cannot be read.
  std::vector<const AddressFacts*> facts;
  /// Why not.
  std::string failure;
  /// Why the facts are poorer than they could be.
  Strings problems;
  /// Whether the linker folded several functions at the address. Each has its own lines there.
  std::function<bool(uint64_t address)> is_folded;
};

/// For each own function, what DWARF says of the symbols that it ran in. There are several where
/// the profiler gives them one name, as it does the instances of a Rust generic.
using FunctionSources = std::map<FunctionKey, std::vector<const FunctionSource*>>;

/// The innermost frame outside system headers; null if there is none.
const StackFrame* users_frame(const std::vector<StackFrame>& stack);

/// The symbols of every object in a matrix: one index a binary, which serves all its runs, and for
/// each worker one session a binary. Any thread may call it.
class Symbolizer {
 public:
  explicit Symbolizer(Cache cache = {});
  ~Symbolizer();

  /// Null if the object is no readable ELF file. This reads no debug information.
  const ElfFile* file(std::string_view object);
  /// Whether it is an executable, rather than a library or no ELF file.
  bool is_program(std::string_view object);
  /// Null if it cannot be read; `problems` then says why.
  const Binary* binary(std::string_view object);

  /// The innermost place; with `in_users_source`, the innermost outside system headers if there is
  /// one. Paths in the answer are relative to the current folder if they lie inside it.
  std::optional<CodePlace> locate(std::string_view object, uint64_t address,
                                  bool in_users_source = true);

  /// The same with every inlined call, the innermost first; empty if there is no line.
  std::vector<StackFrame> stack_at(std::string_view object, uint64_t address);

  /// The same with the paths as DWARF has them, which is much quicker.
  std::vector<StackFrame> raw_stack_at(std::string_view object, uint64_t address);
  /// Ask this before a row of those: a file that is cut short while it is mapped cannot be read.
  bool is_unchanged(std::string_view object);
  /// The compiler and flags that made the code at the address; empty if that is not recorded.
  std::string_view producer_at(std::string_view object, uint64_t address);

  /// The bytes of the function at the address, with all its pieces and copies; 0 if there is none.
  uint64_t code_size_at(std::string_view object, uint64_t address);

  /// The lines that have machine code in the object, if only that of an inlined call, for each file
  /// that its line tables name and that `is_wanted`. Paths are as DWARF has them. Nothing if it has
  /// no debug information.
  using LinesByFile = std::map<std::string_view, std::set<uint64_t>>;
  std::optional<LinesByFile> lines_with_code(
      std::string_view object, const std::function<bool(std::string_view file)>& is_wanted);

  /// What DWARF says of each of the tally's functions. Each is described once in the matrix.
  FunctionSources sources_of(const Tally& own);

  /// For the `attribution` check.
  ObjectOpinion opinion_on(const std::string& object, std::span<const uint64_t> addresses);
  /// `locate` as a value. It refers to this.
  Locator locator(bool in_users_source = true);

  /// Why answers for this object are missing or poor.
  Strings problems(std::string_view object);

 private:
  struct Reader;
  struct Object;

  Object& object_of(std::string_view path);
  Reader* reader_of(std::string_view path);

  Cache cache_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Object>> objects_;
};

}  // namespace samegrind
