// The session's answers as the plain values that the checks take.
#pragma once

#include <optional>

#include "model/source.h"
#include "symbols/session.h"

namespace samegrind {

/// Nothing if the address has no source line.
std::optional<Origin> origin_of(Session& session, uint64_t address);

/// The whole function: all of its code, and also its cold pieces and its copies, whether they ran
/// or not. Nothing if DWARF does not describe it.
std::optional<FunctionSource> describe_function(Session& session,
                                                const SymbolTable::Function& function);

}  // namespace samegrind
