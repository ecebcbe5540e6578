#pragma once

#include <optional>

#include "model/source.h"
#include "symbols/session.h"

namespace samegrind {

/// The whole function: all of its code, and also its cold pieces and its copies, whether they ran
/// or not. Nothing if DWARF does not describe it.
std::optional<FunctionSource> describe_function(Session& session,
                                                const SymbolTable::Function& function);

}  // namespace samegrind
