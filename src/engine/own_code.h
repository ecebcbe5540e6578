// Whose code something is, and which object files are a program's own.
#pragma once

#include <set>
#include <span>
#include <string>

#include "model/sample.h"
#include "profile/tally.h"

namespace samegrind {

enum class Owner {
  /// An object of the program's own, and what its author wrote there.
  own,
  /// What the compiler or the C library adds around `main`.
  startup,
  /// A header or a template of the compiler or of a standard library.
  standard_library,
  /// The source of a package that the project depends on.
  package,
  /// It is linked into every Go program, and reads the clock, the environment and much else.
  go_runtime,
  /// Another library or program of the project.
  project,
  /// The dynamic loader, whose work follows the machine and not the program.
  loader,
  /// The machine's glibc, libgcc and libstdc++.
  runtime,
  /// The same in a static executable, or in a folder of its own.
  bundled_runtime,
  /// All else that comes with the machine, as shells and `timeout` do.
  system,
  /// Any other library or program.
  library,
  /// The library that Valgrind preloads, and those that we do.
  profiler,
  samegrind,
  /// There is no object file.
  unknown,
};

/// The one answer to whose code this is. It goes by as much of `code` as is given, so an object, a
/// function's name or a source file can be asked about alone. The answer is `own` or `project` only
/// for what those two name; see `own_code_among` and `project_folders`.
Owner owner_of(const FunctionKey& code, const OwnCode& own = {}, const Strings& project = {});

/// The groups of owners that are treated alike.
constexpr bool is_machine(Owner owner) {
  return owner == Owner::loader || owner == Owner::runtime || owner == Owner::system;
}
constexpr bool is_dependency(Owner owner) {
  return owner == Owner::standard_library || owner == Owner::package;
}
/// It is only there because the program is measured, and runs at addresses that a hunt moves.
constexpr bool is_tooling(Owner owner) {
  return owner == Owner::profiler || owner == Owner::samegrind || owner == Owner::unknown;
}
/// Any program runs on it, and what it asks of the processor is not the program's doing.
constexpr bool is_platform(Owner owner) {
  return owner == Owner::startup || owner == Owner::loader || owner == Owner::runtime ||
         owner == Owner::bundled_runtime || is_tooling(owner);
}

/// A program that pytest runs has the folder of its project in the first of these variables. The
/// second is the same, but for a base: there it is the checkout's.
constexpr const char* python_project_variable = "SAMEGRIND_PYTHON_PROJECT";
constexpr const char* python_checkout_variable = "SAMEGRIND_PYTHON_CHECKOUT";
/// The counter gives a Python function its source file as its object.
inline bool is_python_source(std::string_view object) { return object.ends_with(".py"); }

/// Where the files of the project lie that has its suite in `folder`. A build may lie elsewhere,
/// around the `executable`.
Strings project_folders(const std::string& folder, const std::string& executable = "");

/// Whether an entry of `own` names this object.
bool own_entry_matches(const std::string& entry, const std::string& object);

/// All that ran.
std::set<std::string> objects_in(std::span<const Profile> profiles);

/// Of the objects that ran, the command's `executable` and those that `entries` name. If the
/// command is a script or a system program, or unknown, it may only be a wrapper. Then the objects
/// that pass `is_program` count instead: the user's if there are any, and shells only as a last
/// resort.
OwnCode own_code_among(const std::set<std::string>& objects, const std::string& executable,
                       const Strings& entries, const ObjectFilter& is_program);

/// These refer to `own`. A static executable contains libc, which its lack of debug information
/// tells apart: `only_with_source` leaves that out.
ObjectFilter filter_of(const OwnCode& own);
FunctionFilter functions_in(const OwnCode& own, bool only_with_source = false);

}  // namespace samegrind
