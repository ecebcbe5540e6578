#include "base/temporary.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/phrases.h"

namespace samegrind {
namespace {

/// A checkout may well be called samegrind-master.
constexpr std::string_view temporary_name = "samegrind.tmp.XXXXXX";

Fd open_folder(const std::string& path) {
  return Fd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

struct stat status_of(const Fd& folder) {
  struct stat status {};
  fstat(folder.get(), &status);
  return status;
}

/// The name tells that folder from another that has come to have its path.
std::string link_name_for(const Fd& folder) {
  return fmt::format("samegrind.elsewhere.{}", status_of(folder).st_ino);
}

bool is_abandoned(const Fd& folder) {
  return folder && status_of(folder).st_uid == geteuid() &&
         (status_of(folder).st_mode & 077U) == 0 && flock(folder.get(), LOCK_EX | LOCK_NB) == 0;
}

void remove_folder(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

}  // namespace

std::string temporary_files_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return real_path(chosen != nullptr && is_folder(chosen) ? chosen : "/tmp");
}

TemporaryFolder::TemporaryFolder() {
  const std::string base = temporary_files_folder();
  // A child that cannot write there would seem to be broken.
  require_room(base);
  // Another command may remove the folder before it is locked.
  do {
    path_ = join_path(base, std::string(temporary_name));
    if (::mkdtemp(path_.data()) == nullptr)
      throw machine_error(fmt::format("{}: cannot create a folder: {}", base, system_message()));
    lock_ = open_folder(path_);
    flock(lock_.get(), LOCK_SH);
  } while (!is_folder(path_));
}

TemporaryFolder::TemporaryFolder(std::string made)
    : path_(std::move(made)),
      lock_(open_folder(path_)),
      signpost_(std::make_unique<TemporaryFolder>()) {
  flock(lock_.get(), LOCK_SH);
  std::error_code ignored;
  std::filesystem::create_symlink(path_, join_path(signpost_->path(), link_name_for(lock_)),
                                  ignored);
}

TemporaryFolder::~TemporaryFolder() { remove_folder(path_); }

void remove_abandoned_folders() {
  const std::string base = temporary_files_folder();
  for (const std::string& name : access(base.c_str(), R_OK) == 0 ? list_folder(base) : Strings()) {
    if (name.size() != temporary_name.size() ||
        !name.starts_with(temporary_name.substr(0, temporary_name.find('X'))))
      continue;
    const std::string path = join_path(base, name);
    const Fd folder = open_folder(path);
    if (!is_abandoned(folder)) continue;
    for (const std::string& link : list_folder(path)) {
      std::error_code no_link;
      const std::string target = std::filesystem::read_symlink(join_path(path, link), no_link);
      const Fd elsewhere = open_folder(target);
      if (link == link_name_for(elsewhere) && is_abandoned(elsewhere)) remove_folder(target);
    }
    remove_folder(path);
  }
}

}  // namespace samegrind
