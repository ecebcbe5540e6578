// The files that a run used are stored by path, and a path can hold one of the suite's secrets: a
// program may try a variable's value as the name of a file. Such a value is stored as its digest,
// which only a command that is given the same value can turn back.
#pragma once

#include "model/sample.h"
#include "model/suite.h"

namespace samegrind {

FileDigests conceal_secrets(const FileDigests& files, const Variables& secrets);
/// A path that stays concealed gets a state that no file has.
FileDigests reveal_secrets(const FileDigests& files, const Variables& secrets);

}  // namespace samegrind
