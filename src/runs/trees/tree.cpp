#include "runs/trees/tree.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "runs/cases/cases.h"

namespace samegrind {

namespace {

Printed try_git(CommandRunner& runner, const std::string& folder, Strings words,
                const Strings& variables = {}) {
  words.insert(words.begin(), "git");
  Printed result = run_tool(runner, std::move(words), folder, variables);
  if (result.ending.kind == Ending::Kind::not_started)
    throw machine_error("--against needs git, which is not on PATH");
  return result;
}

std::string git(CommandRunner& runner, const std::string& folder, const Strings& words,
                const Strings& variables = {}) {
  const Printed result = try_git(runner, folder, words, variables);
  if (result.succeeded())
    return result.output.substr(0, result.output.size() - (result.output.ends_with('\n') ? 1 : 0));
  throw machine_error(fmt::format("--against: `git {}` {}\n{}", shell_words(words),
                                  describe(result.ending), join(last_words_of_tool(result), "\n")));
}

/// Makes a private folder, and sets `tree` to a path at or below it that is as long as `like`, and
/// as deep and with the same last names where it can be.
std::string make_folder_like(const std::string& like, const std::string& seed, std::string& tree) {
  const std::string letters = "abcdefghijklmnopqrstuvwxyz0123456789";
  for (const std::string& parent :
       {temporary_files_folder(), std::string("/tmp"), parent_folder(like)}) {
    const std::string lead = parent == "/" ? parent : parent + "/";
    if (lead.starts_with(like + "/")) continue;
    for (size_t cut = lead.size() + 1; cut <= like.size(); ++cut) {
      const bool is_as_deep = std::count(like.begin(), like.begin() + static_cast<ptrdiff_t>(cut),
                                         '/') >= std::ranges::count(lead, '/');
      if (cut < like.size() && (like[cut] != '/' || !is_as_deep)) continue;
      // The name does not follow the commit, so that a compiler's cache meets the same paths again.
      for (int attempt = 0; attempt < 20; ++attempt) {
        std::string folder = lead;
        while (folder.size() < cut)
          folder += letters[digest_of(fmt::format("{} {} {}", seed, attempt, folder)).low %
                            letters.size()];
        if (mkdir(folder.c_str(), 0700) != 0) continue;
        tree = folder + like.substr(cut);
        return folder;
      }
    }
  }
  std::string folder = temporary_files_folder() + "/samegrind-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr)
    throw machine_error(
        fmt::format("{}: cannot create a folder: {}", parent_folder(folder), system_message()));
  return tree = folder;
}

/// Whether a file that git neither tracks nor ignores is plainly a build's, or samegrind's.
bool is_output(const std::string& repository, const std::string& path) {
  for (std::string above = parent_folder(path); is_within(above, repository);
       above = parent_folder(above)) {
    for (const char* mark :
         {"CMakeCache.txt", "build.ninja", "CACHEDIR.TAG", "samegrind-results"}) {
      if (is_file(join_path(above, mark))) return true;
    }
  }
  return is_compiled(path);
}

bool is_lfs_pointer(const std::string& path) {
  return is_file(path) && read_file(path, 64).starts_with("version https://git-lfs");
}

/// The tree has Git LFS's pointers so far. A file gets its content only if it has that in the
/// checkout. `in_tree` runs the user's git on the tree's files.
void fill_lfs_files(CommandRunner& runner, const std::string& from, const std::string& commit,
                    const std::string& to, const std::function<Printed(Strings)>& in_tree) {
  const std::string pattern = ":(attr:filter=lfs)";
  const Strings names = split(in_tree({"ls-files", "-z", "--", pattern}).output, {"\0", 1});
  if (names.empty()) return;
  const auto has_content = [&](const std::string& name) {
    return is_file(join_path(from, name)) && !is_lfs_pointer(join_path(from, name));
  };
  const Strings present = split(git(runner, from, {"ls-files", "-z", "--", pattern}), {"\0", 1});
  const bool any_has_content = std::ranges::any_of(present, has_content);
  const Strings changed =
      split(git(runner, from,
                {"--no-optional-locks", "diff", "--no-renames", "--name-only", "-z", commit},
                {"GIT_ALTERNATE_OBJECT_DIRECTORIES=" + to + "/.git/objects"}),
            {"\0", 1});
  for (const std::string& name : names) {
    const std::string path = join_path(to, name);
    if (!is_lfs_pointer(path) ||
        !(is_file(join_path(from, name)) ? has_content(name) : any_has_content))
      continue;
    remove_file(path);
    if (!is_among(name, changed)) {
      std::filesystem::copy_file(join_path(from, name), path);
      continue;
    }
    const Printed filled =
        in_tree({"-c", "filter.lfs.process=git-lfs filter-process", "checkout-index", "--", name});
    if (!filled.succeeded() || is_lfs_pointer(path))
      throw input_error(
          fmt::format("--against: Git LFS cannot give the base its {}\n{}\nFetch it with `git lfs "
                      "fetch origin {}`.",
                      name, join(last_words_of_tool(filled), "\n"), commit));
  }
}

}  // namespace

std::string resolve_commit(CommandRunner& runner, const std::string& repository,
                           const std::string& ref) {
  const bool is_shallow =
      git(runner, repository, {"rev-parse", "--is-shallow-repository"}) == "true";
  const Printed found =
      try_git(runner, repository,
              {"rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}"});
  if (found.succeeded()) return std::string(trim(found.output));
  const bool is_remote = try_git(runner, repository,
                                 {"rev-parse", "--verify", "--quiet", "refs/remotes/origin/" + ref})
                             .succeeded();
  if (is_remote)
    throw input_error(fmt::format("--against: there is no commit {}; did you mean {}?",
                                  in_quotes(ref), in_quotes("origin/" + ref)));
  if (const std::string other = ref == "main" ? "master" : "main";
      is_among(ref, {"main", "master"}) &&
      try_git(runner, repository, {"rev-parse", "--verify", "--quiet", other}).succeeded())
    throw input_error(fmt::format("--against: there is no commit {}; did you mean {}?",
                                  in_quotes(ref), in_quotes(other)));
  // A server knows names and ids, but no way back from one.
  const std::string alone =
      ref.find_first_of("~^") != std::string::npos
          ? ""
          : fmt::format(
                ", or only that with `git fetch --depth=1 origin {}` and then give FETCH_HEAD",
                shell_words({ref}));
  throw input_error(fmt::format(
      "--against: this repository has no commit {}{}", in_quotes(ref),
      is_shallow ? "\nIt is a shallow clone. Fetch all with `git fetch --unshallow`" + alone + "."
                 : ""));
}

CommitsSince commits_since(CommandRunner& runner, const std::string& folder,
                           const std::string& base) {
  const auto list = [&](const std::string& option) {
    return split(git(runner, folder,
                     {"log", "-z", "--format=%H %B", "--encoding=UTF-8", "--no-show-signature",
                      "--topo-order", "--reverse", option, base + "..HEAD", "--"}),
                 {"\0", 1});
  };
  // Where a shallow clone ends, a commit seems to have no parent.
  CommitsSince commits{
      .is_cut_off = git(runner, folder, {"rev-parse", "--is-shallow-repository"}) == "true" &&
                    !list("--max-parents=0").empty()};
  Strings entries = list(commits.is_cut_off ? "--ancestry-path" : "--full-history");
  if (entries.empty()) entries = list("--max-count=1");
  for (const std::string& entry : entries)
    commits.messages.emplace_back(entry.substr(0, 10), entry.substr(entry.find(' ') + 1));
  return commits;
}

std::string unedited_commit(CommandRunner& runner, const std::string& repository) {
  const auto ask = [&](const Strings& words) { return run_tool(runner, words, repository); };
  const Printed status = ask({"git", "--no-optional-locks", "status", "--porcelain",
                              "--untracked-files=no", "--ignore-submodules=untracked"});
  // `git status` passes over a file that is marked `skip-worktree` or `assume-unchanged`.
  const Strings files = split(ask({"git", "ls-files", "-v", "-z"}).output, {"\0", 1});
  const auto is_watched = [](const std::string& line) { return line.starts_with("H "); };
  if (!status.succeeded() || !status.output.empty() || !std::ranges::all_of(files, is_watched))
    return "";
  return std::string(trim(ask({"git", "rev-parse", "--verify", "--quiet", "HEAD"}).output));
}

Tree::Tree(CommandRunner& runner, std::string repository, std::string commit)
    : repository_(std::move(repository)), commit_(std::move(commit)) {
  require_room(folder_.emplace(make_folder_like(repository_, repository_, path_)).path());
  check_out(runner, repository_, commit_, path_);
}

bool is_compiled(const std::string& path) {
  const std::string start = is_file(path) ? read_file(path, 8) : "";
  return start.starts_with("\177ELF") || start == "!<arch>\n" || start.starts_with("BC\xC0\xDE");
}

Tree::Tree(CommandRunner& runner, std::string repository) : repository_(std::move(repository)) {
  require_room(folder_.emplace(make_folder_like(repository_, "checkout", path_)).path());
  check_out(runner, repository_, git(runner, repository_, {"rev-parse", "HEAD"}), path_);
  for (const std::string& name : edited_files(runner)) take(name);
}

Tree::Tree(const Tree* built)
    : repository_(built->repository_), missing_submodules_(built->missing_submodules_) {
  namespace fs = std::filesystem;
  require_room(folder_.emplace(make_folder_like(repository_, built->path_, path_)).path());
  make_folders(path_);
  const Roots to_copy{built->path_, path_};
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(built->path_)) {
    const std::string copy = path_ + entry.path().string().substr(built->path_.size());
    if (entry.is_symlink()) {
      fs::create_symlink(to_copy.moved(fs::read_symlink(entry).string()), copy);
    } else if (entry.is_directory()) {
      make_folders(copy);
    } else if (entry.is_regular_file()) {
      // The two paths are equally long, so this holds for binaries too.
      write_scratch_file(copy, replace_all(read_file(entry.path()), built->path_, path_));
      fs::permissions(copy, entry.status().permissions());
      fs::last_write_time(copy, entry.last_write_time());
    }
  }
}

Strings Tree::edited_files(CommandRunner& runner) const {
  const auto listed = [&](const Strings& words) {
    return split(git(runner, repository_, words), {"\0", 1});
  };
  const Strings tracked =
      listed({"ls-files", "-z", "--recurse-submodules"}) + tracked_files(runner);
  std::set<std::string> names(tracked.begin(), tracked.end());
  for (const std::string& name : listed({"ls-files", "-z", "--others", "--exclude-standard"})) {
    if (!is_output(repository_, join_path(repository_, name))) names.insert(name);
  }
  std::erase_if(names, [&](const std::string& name) {
    const std::string from = join_path(repository_, name);
    const std::string to = join_path(path_, name);
    std::error_code no_link;
    if (std::filesystem::is_symlink(from))
      return std::filesystem::read_symlink(from) == std::filesystem::read_symlink(to, no_link) ||
             real_path(to) == roots().moved(real_path(from));
    return is_folder(from) || is_folder(to) ||
           (is_file(from) == is_file(to) &&
            (!is_file(to) || digest_of_file(from) == digest_of_file(to)));
  });
  return {names.begin(), names.end()};
}

void Tree::take(const std::string& name, const std::optional<std::string>& text) {
  const std::string from = join_path(repository_, name);
  const std::string to = join_path(path_, name);
  commit_.clear();
  remove_file(to);
  if (!std::filesystem::is_symlink(from) && !is_file(from)) return;
  make_folders(parent_folder(to));
  if (text) return write_scratch_file(to, *text);
  std::filesystem::copy(from, to, std::filesystem::copy_options::copy_symlinks);
  aim_link(to);
}

Strings Tree::tracked_files(CommandRunner& runner) const {
  return split(git(runner, path_, {"ls-tree", "-r", "-z", "--name-only", "HEAD"}), {"\0", 1});
}

/// A link that names the checkout is to lead into this tree, and one that leaves the checkout to
/// the same place as there.
void Tree::aim_link(const std::string& link) const {
  std::error_code no_link;
  const std::string target = std::filesystem::read_symlink(link, no_link);
  const auto followed_from = [&](const std::string& place) {
    return normal_path(join_path(parent_folder(place), target));
  };
  if (no_link || is_within(followed_from(link), path_)) return;
  remove_file(link);
  std::filesystem::create_symlink(
      roots().moved(followed_from(Roots{path_, repository_}.moved(link))), link);
}

/// `git worktree` would leave an entry in the user's repository after a kill. This tree is a
/// repository of its own that borrows the objects, so that a build can still ask git for a version.
void Tree::check_out(CommandRunner& runner, const std::string& from, const std::string& commit,
                     const std::string& to) {
  const auto ask = [&](const Strings& words) { return git(runner, from, words); };
  const auto git_path = [&](const char* name) {
    return join_path(from, ask({"rev-parse", "--git-path", name}));
  };
  make_folders(to);
  git(runner, to,
      {"init", "--quiet",
       "--template=", "--object-format=" + ask({"rev-parse", "--show-object-format"})},
      {"GIT_DEFAULT_REF_FORMAT=files"});
  write_scratch_file(to + "/.git/objects/info/alternates", git_path("objects") + "\n");
  write_scratch_file(to + "/.git/HEAD", commit + "\n");
  if (const std::string tags =
          ask({"for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"});
      !tags.empty())
    write_scratch_file(to + "/.git/packed-refs", tags + "\n");
  if (const std::string shallow = git_path("shallow"); is_file(shallow))
    write_scratch_file(to + "/.git/shallow", read_file(shallow));
  // A submodule is often cloned with one commit. The user's remote and credentials fetch another.
  if (!try_git(runner, from, {"cat-file", "-e", commit}).succeeded()) {
    const Printed fetched =
        try_git(runner, to,
                {"-c", "include.path=" + git_path("config"), "fetch", "--quiet", "--no-tags",
                 "--no-recurse-submodules", "--depth=1", "origin", commit},
                {"GIT_TERMINAL_PROMPT=0"});
    if (!fetched.succeeded())
      throw input_error(fmt::format(
          "--against: the base needs the commit {:.10} of the submodule {}, which is not here and "
          "could not be fetched\n{}\nFetch it with `{}`.",
          commit, relative_path(from, repository_), join(last_words_of_tool(fetched), "\n"),
          shell_words({"git", "-C", shown_path(from), "fetch", "origin", commit})));
  }

  // The user's repository writes the files, since only it has the filters and the remotes for them,
  // and the patterns of a sparse checkout.
  const Strings options = {"--work-tree=" + to,
                           "-c",
                           "index.sparse=false",
                           "-c",
                           "core.splitIndex=false",
                           "-c",
                           "core.fsmonitor=false",
                           "-c",
                           "core.hooksPath=" + to + "/.git/hooks"};
  const auto with_options = [&](Strings words) {
    words.insert(words.begin(), options.begin(), options.end());
    return words;
  };
  const auto variables = [&](bool fills_lfs) {
    return Strings{"GIT_INDEX_FILE=" + to + "/.git/index",
                   "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + to + "/.git/objects",
                   fmt::format("GIT_LFS_SKIP_SMUDGE={:d}", !fills_lfs)};
  };
  git(runner, from, with_options({"read-tree", "-u", "--reset", "--no-recurse-submodules", commit}),
      variables(false));
  fill_lfs_files(runner, from, commit, to, [&](Strings words) {
    return try_git(runner, from, with_options(std::move(words)), variables(true));
  });

  // "MODE TYPE ID\tPATH".
  for (const std::string& entry :
       split(git(runner, to, {"ls-tree", "-r", "-z", commit}), {"\0", 1})) {
    const std::string name = entry.substr(entry.find('\t') + 1);
    if (entry.starts_with("120000 ")) aim_link(join_path(to, name));
    if (!entry.starts_with("160000 ")) continue;
    const std::string submodule = join_path(from, name);
    if (path_exists(submodule + "/.git")) {
      check_out(runner, submodule, split(entry, " \t").at(2), join_path(to, name));
    } else {
      missing_submodules_.push_back(relative_path(submodule, repository_));
    }
  }
}

}  // namespace samegrind
