// Which files a run uses, and which it is given in the place of others.
#pragma once

#include <sys/syscall.h>

#include <array>

#include "engine/tracer/call.h"
#include "engine/tracer/steering.h"

namespace samegrind::tracer {

struct PathArgument {
  /// To alter is to change a file's attributes or length, or to give it another name.
  enum class Use { looks, opens, makes, alters, removes };

  long number;
  size_t index;
  /// Whether the argument before it is the descriptor of a folder.
  bool after_folder;
  Use use;
};

// clang-format off
inline constexpr auto path_arguments = [] {
  using enum PathArgument::Use;
  return std::to_array<PathArgument>({
      {SYS_open, 0, false, opens}, {SYS_openat, 1, true, opens}, {SYS_creat, 0, false, makes},
      {SYS_stat, 0, false, looks}, {SYS_lstat, 0, false, looks}, {SYS_newfstatat, 1, true, looks},
      {SYS_statx, 1, true, looks}, {SYS_access, 0, false, looks}, {SYS_faccessat, 1, true, looks},
      {SYS_faccessat2, 1, true, looks}, {SYS_readlink, 0, false, looks}, {SYS_readlinkat, 1, true, looks},
      {SYS_mkdir, 0, false, makes}, {SYS_mkdirat, 1, true, makes}, {SYS_rename, 0, false, alters},
      {SYS_rename, 1, false, makes}, {SYS_renameat, 1, true, alters}, {SYS_renameat, 3, true, makes},
      {SYS_renameat2, 1, true, alters}, {SYS_renameat2, 3, true, makes}, {SYS_link, 0, false, alters},
      {SYS_link, 1, false, makes}, {SYS_linkat, 1, true, alters}, {SYS_linkat, 3, true, makes},
      {SYS_symlink, 1, false, makes}, {SYS_symlinkat, 2, true, makes}, {SYS_unlink, 0, false, removes},
      {SYS_unlinkat, 1, true, removes}, {SYS_rmdir, 0, false, removes}, {SYS_chdir, 0, false, looks},
      {SYS_chmod, 0, false, alters}, {SYS_fchmodat, 1, true, alters}, {SYS_truncate, 0, false, alters},
      {SYS_utimensat, 1, true, alters}});
}();
// clang-format on

void add_file_rules(const Steering& steering, Rules& rules);

}  // namespace samegrind::tracer
