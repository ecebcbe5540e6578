#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "checks/snapshot.h"
#include "model/source.h"
#include "symbols/binary.h"

namespace samegrind {

/// The symbols of every object in a matrix: one index a binary, which serves all its runs, and for
/// each worker one session a binary. Any thread may call it.
class Symbolizer {
 public:
  Symbolizer();
  Symbolizer(const Symbolizer&) = delete;
  Symbolizer& operator=(const Symbolizer&) = delete;
  ~Symbolizer();

  /// Null if the object is no readable ELF file. This reads no debug information.
  const ElfFile* file(std::string_view object);
  /// Null if it cannot be read; `problems` then says why.
  const Binary* binary(std::string_view object);

  /// Paths in the answer are relative to the current folder if they lie inside it.
  std::optional<Origin> locate(std::string_view object, uint64_t address);

  /// What DWARF says of each of the tally's functions. Each is described once in the matrix.
  Sources sources_of(const Tally& own);

  /// Why answers for this object are missing or poor.
  Strings problems(std::string_view object);

 private:
  struct Object;
  struct State;

  Object& object_of(std::string_view path);
  static const FunctionSource* source_of(Object& object, const SymbolTable::Function& function);

  std::unique_ptr<State> state_;
};

}  // namespace samegrind
