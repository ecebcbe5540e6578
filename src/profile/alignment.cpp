// Only what one profile has and the other lacks is ever renamed. A name that both have already
// matches, and folding it into another could hide a difference.
#include "profile/alignment.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "base/files.h"
#include "base/keys.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view hexadecimal_digits = "0123456789abcdef";

/// Removes each `lead`, run of at least `least` of the `allowed` characters, and `tail`.
void erase_marks(std::string& name, std::string_view lead, std::string_view allowed, size_t least,
                 std::string_view tail = "") {
  if (!contains(name, lead)) return;
  std::string kept;
  std::string_view rest = name;
  for (size_t at = rest.find(lead); at != std::string_view::npos; at = rest.find(lead)) {
    const size_t start = at + lead.size();
    const size_t end = std::min(rest.find_first_not_of(allowed, start), rest.size());
    const bool is_mark = end - start >= least && rest.substr(end).starts_with(tail);
    kept += rest.substr(0, is_mark ? at : start);
    rest.remove_prefix(is_mark ? end + tail.size() : start);
  }
  name = kept.append(rest);
}

/// Without what a build makes up anew: Rust's hashes, `.llvm.N` and their like.
std::string without_build_marks(std::string_view name) {
  std::string result(name);
  erase_marks(result, "::h", hexadecimal_digits, 16);
  erase_marks(result, "17h", hexadecimal_digits, 16, "E");
  erase_marks(result, "[", hexadecimal_digits, 12, "]");
  if (result.starts_with("_R")) {
    // The mangled form of that, and the references whose offsets follow its length.
    constexpr std::string_view base62 =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    erase_marks(result, "Cs", base62, 8, "_");
    erase_marks(result, "B", base62.substr(0, 36), 1, "_");
  }
  for (const std::string mark : {".llvm.", ".__uniq.", ".lto_priv."}) {
    erase_marks(result, " [clone " + mark, decimal_digits, 1, "]");
    erase_marks(result, " (" + mark, decimal_digits, 1, ")");
    erase_marks(result, mark, "0123456789ABCDEF", 1);
  }
  return result;
}

template <typename Visit>
void for_each_function(Profile& profile, Visit visit) {
  for (Part& part : profile.parts) {
    for (Block& block : part.blocks) visit(block.function);
    for (Destination& destination : part.records.destinations) visit(destination.function);
  }
}

/// The names that a profile uses in one role, to be changed in place.
using Names = std::vector<std::string*>;

struct Roles {
  Names objects;
  Names files;
  Names functions;
};

/// Gives each role copies of its own, since one name can have several.
Roles roles_of(Profile& profile) {
  Strings copies = {""};
  std::array<std::vector<NameId>, 3> copy_of;
  for (auto& ids : copy_of) ids.resize(profile.names.size());
  // The contexts of one function, of which there may be thousands, get one name.
  std::unordered_map<std::string_view, NameId> functions;
  std::array<std::vector<NameId>, 3> made;
  const auto use = [&](size_t role, NameId& id) {
    NameId& copy = copy_of.at(role)[id];
    if (id != 0 && copy == 0) {
      const std::string_view name =
          role == 2 ? without_context(profile.names[id]) : profile.names[id];
      copy = static_cast<NameId>(copies.size());
      if (role == 2) copy = functions.try_emplace(name, copy).first->second;
      if (copy == copies.size()) {
        copies.push_back(role == 2 ? std::string(name) : normal_path(name));
        made.at(role).push_back(copy);
      }
    }
    id = copy;
  };
  for_each_function(profile, [&](FunctionId& function) {
    use(0, function.object);
    use(1, function.file);
    use(2, function.name);
  });
  for (Part& part : profile.parts) {
    for (Records::SourceIds& source : part.records.sources) {
      use(1, source.file);
      use(2, source.inlined);
    }
  }
  profile.names = std::move(copies);
  const auto names = [&](size_t role) {
    Names used;
    for (const NameId id : made.at(role)) used.push_back(&profile.names[id]);
    return used;
  };
  return {names(0), names(1), names(2)};
}

Names only_in(Names these, const Names& others) {
  std::unordered_set<std::string_view> known;
  for (const std::string* name : others) known.insert(*name);
  std::erase_if(these, [&](const std::string* name) { return known.contains(*name); });
  return these;
}

/// What took the place of one beginning of a path, such as a build folder.
using Prefixes = std::map<std::string, std::string>;

void learn_prefix(const std::string& from, const std::string& to, Prefixes& prefixes) {
  const auto [a, b] = std::mismatch(from.rbegin(), from.rend(), to.rbegin(), to.rend());
  const size_t slash = from.find('/', static_cast<size_t>(from.rend() - a));
  constexpr size_t most = 64;
  if (slash == std::string::npos || slash == 0 || prefixes.size() >= most) return;
  prefixes.emplace(from.substr(0, slash + 1), to.substr(0, to.size() - (from.size() - slash) + 1));
}

/// Where a key belongs to one unmatched name on each side, the first takes the second's spelling.
template <typename KeyOf>
void pair_by(const Names& a, const Names& b, KeyOf key_of, Prefixes& prefixes) {
  std::map<std::string, std::array<Names, 2>> groups;
  for (std::string* name : only_in(a, b)) groups[key_of(*name)][0].push_back(name);
  for (std::string* name : only_in(b, a)) groups[key_of(*name)][1].push_back(name);
  const auto is_one = [](const Names& names) {
    const auto other = [&](const std::string* name) { return *name != *names[0]; };
    return !names.empty() && std::ranges::none_of(names, other);
  };
  for (const auto& [key, sides] : groups) {
    if (key.empty() || !is_one(sides[0]) || !is_one(sides[1])) continue;
    learn_prefix(*sides[0][0], *sides[1][0], prefixes);
    for (std::string* name : sides[0]) *name = *sides[1][0];
  }
}

/// The longest common ending decides.
void pair_paths(const Names& a, const Names& b, Prefixes& prefixes) {
  constexpr size_t deepest = 12;
  for (size_t depth = deepest; depth > 0; --depth) {
    const auto ending = [depth](const std::string& path) {
      const Strings pieces = split(path, "/\\");
      if (pieces.size() < depth) return std::string();
      return join({pieces.end() - static_cast<ptrdiff_t>(depth), pieces.end()}, "/");
    };
    pair_by(a, b, ending, prefixes);
  }
}

/// "libc" for libc.so.6 and libc-2.31.so, and "bench" for Cargo's bench-0123456789abcdef.
std::string stem_of(const std::string& object) {
  std::string stem(file_name(object));
  stem = stem.substr(0, stem.find(".so"));
  erase_marks(stem, "-", hexadecimal_digits, 16);
  erase_marks(stem, "-", "0123456789.", 3);
  return stem == "ld" || stem.starts_with("ld-linux") ? "ld" : stem;
}

void pair_names(const Roles& a, const Roles& b) {
  Prefixes prefixes;
  pair_paths(a.files, b.files, prefixes);
  pair_paths(a.objects, b.objects, prefixes);
  pair_by(a.objects, b.objects, stem_of, prefixes);
  // ./old against ./new.
  const auto program = [](const std::string& object) {
    return is_executable_name(object) ? "1" : "";
  };
  pair_by(a.objects, b.objects, program, prefixes);

  // PHP and Python profilers put paths into the names of functions.
  for (std::string* name : only_in(a.functions, b.functions)) {
    const auto it = std::find_if(prefixes.rbegin(), prefixes.rend(),
                                 [&](const auto& prefix) { return contains(*name, prefix.first); });
    if (it != prefixes.rend()) *name = replace_all(*name, it->first, it->second);
  }
  for (const Names& names :
       {only_in(a.functions, b.functions), only_in(b.functions, a.functions)}) {
    for (std::string* name : names) *name = without_build_marks(*name);
  }
}

/// Code outside any object is named by addresses that vary with the profiler's version.
void fold_unnamed(Profile& profile) {
  const auto unnamed = static_cast<NameId>(profile.names.size());
  profile.names.emplace_back("???");
  for_each_function(profile, [&](FunctionId& id) {
    if (std::string_view(profile.names[id.object]) == "???" && is_unnamed(profile.names[id.name]))
      id.name = unnamed;
  });
}

/// By object and name, a function's file; nothing where namesakes have several.
using FunctionFiles = std::map<std::pair<std::string, std::string>, std::optional<std::string>>;

FunctionFiles files_of(const Profile& profile) {
  FunctionFiles files;
  std::vector<FunctionId> last_of_name(profile.names.size(), {.name = UINT32_MAX});
  for (const Part& part : profile.parts) {
    for (const Block& block : part.blocks) {
      const FunctionId& id = block.function;
      if (std::exchange(last_of_name[id.name], id) == id) continue;
      const std::string& file = profile.names[id.file];
      auto& known =
          files.try_emplace({profile.names[id.object], profile.names[id.name]}, file).first->second;
      if (known != file) known.reset();
    }
  }
  return files;
}

/// A function's file is that of its first instruction, which an optimiser may take from a header,
/// and some producers give a callee no file. So a name that needs none to be unique goes by itself.
void unify_files(Profile& profile, const FunctionFiles& in_a, const FunctionFiles& in_b) {
  // By name: the function that had it last, and the file that that got.
  std::vector<std::pair<FunctionId, NameId>> chosen(profile.names.size(),
                                                    {{.name = UINT32_MAX}, 0});
  for_each_function(profile, [&](FunctionId& id) {
    auto& [last, its_file] = chosen[id.name];
    if (last != id) {
      last = id;
      its_file = id.file;
      const std::pair key(profile.names[id.object], profile.names[id.name]);
      const auto* a = find_value(in_a, key);
      const auto* b = find_value(in_b, key);
      const std::optional<std::string>* file = b != nullptr ? b : a;
      if (file != nullptr && *file && (a == nullptr || *a) && **file != profile.names[id.file]) {
        its_file = static_cast<NameId>(profile.names.size());
        profile.names.push_back(**file);
      }
    }
    id.file = its_file;
  });
}

bool has_column(const Profile& profile, std::string_view column) {
  return std::ranges::all_of(profile.parts,
                             [&](const Part& part) { return part.has_column(column); });
}

}  // namespace

SiteRule align(Profile& a, Profile& b) {
  // Cachegrind names no objects.
  if (objects_of(a) == Strings{""} || objects_of(b) == Strings{""}) {
    for (Profile* profile : {&a, &b})
      for_each_function(*profile, [](FunctionId& id) { id.object = 0; });
  }
  pair_names(roles_of(a), roles_of(b));
  fold_unnamed(a);
  fold_unnamed(b);
  const FunctionFiles in_a = files_of(a);
  const FunctionFiles in_b = files_of(b);
  for (Profile* profile : {&a, &b}) unify_files(*profile, in_a, in_b);
  const bool addresses = has_column(a, "instr") && has_column(b, "instr");
  return {has_column(a, "line") && has_column(b, "line"),
          addresses ? SiteRule::Addresses::offsets : SiteRule::Addresses::none};
}

}  // namespace samegrind
