// Which x86 processors have an instruction.
#pragma once

#include <string_view>

#include "model/cpu_model.h"

namespace samegrind {

struct Extension {
  /// As its maker names it; empty for what every x86-64 processor has.
  std::string_view name;
  /// The first that has it.
  CpuGeneration generation = CpuGeneration::sse2;
};

/// Of the 64-bit instruction that `code` begins with. One that an older processor takes for another
/// instruction, as it does `tzcnt` and `endbr64`, belongs to none.
Extension extension_of(std::string_view code);

}  // namespace samegrind
