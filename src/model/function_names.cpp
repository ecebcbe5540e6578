#include "model/function_names.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace samegrind {
namespace {

/// Opened minus closed angle brackets.
ptrdiff_t bracket_balance(std::string_view text) {
  return std::count(text.begin(), text.end(), '<') - std::count(text.begin(), text.end(), '>');
}

std::string_view clone_suffix(std::string_view name) {
  return name.substr(without_clone_suffix(name).size());
}

/// The name of a function template's instance begins with its return type.
std::string_view without_return_type(std::string_view name) {
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; name.ends_with('>') && i < name.size(); ++i) {
    depth += static_cast<int>(name[i] == '<' || name[i] == '(') -
             static_cast<int>(name[i] == '>' || name[i] == ')');
    if (name[i] == ' ' && depth == 0) start = i + 1;
  }
  return name.substr(start);
}

}  // namespace

std::string_view without_version(std::string_view name) { return name.substr(0, name.find('@')); }

std::string_view without_context(std::string_view name) {
  for (size_t at = name.find('\''); at != std::string_view::npos; at = name.find('\'', at + 1)) {
    // A quote inside brackets belongs to the name: Rust writes lifetimes so.
    const bool inside =
        bracket_balance(name.substr(0, at)) > 0 && bracket_balance(name.substr(at)) < 0;
    if (!inside) return name.substr(0, at);
  }
  return name;
}

std::string_view without_clone_suffix(std::string_view name) {
  constexpr auto marks = std::to_array<std::string_view>(
      {"cold", "part", "isra", "constprop", "lto_priv", "localalias", "llvm", "specialized",
       "argprom", "argelim", "__uniq"});
  name = name.substr(0, name.find(" [clone ."));
  size_t end = name.size();
  for (std::string_view rest = name;;) {
    const size_t dot = rest.rfind('.');
    if (dot == std::string_view::npos || dot == 0) break;
    const std::string_view word = rest.substr(dot + 1);
    if (std::find(marks.begin(), marks.end(), word) != marks.end()) {
      end = dot;
    } else if (word.empty() || word.find_first_not_of("0123456789") != std::string_view::npos) {
      break;
    }
    rest = rest.substr(0, dot);
  }
  return name.substr(0, end);
}

std::string lasting_name(std::string_view name) {
  std::string lasting(without_clone_suffix(name));
  for (const std::string_view mark : {"C_A_T_C_H_T_E_", "CATCH2_INTERNAL_", "DOCTEST_ANON_"}) {
    for (size_t at = lasting.find(mark); at != std::string::npos; at = lasting.find(mark, at + 1)) {
      const size_t digits =
          std::min(lasting.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_", at + mark.size()),
                   lasting.size());
      lasting.erase(digits, lasting.find_first_not_of("0123456789", digits) - digits);
      if (lasting[digits - 1] == '_') lasting.erase(digits - 1, 1);
    }
  }
  return lasting;
}

bool is_cold_piece(std::string_view name) { return contains(clone_suffix(name), ".cold"); }

bool is_split_piece(std::string_view name) { return contains(clone_suffix(name), ".part"); }

bool is_unnamed(std::string_view name) { return name.starts_with("0x") || name == "???"; }

bool is_executable_name(std::string_view object) {
  const std::string_view name = file_name(object);
  return !name.empty() && !name.starts_with("???") && !name.starts_with('[') &&
         !name.ends_with(".so") && !contains(name, ".so.") && !name.ends_with(".dylib");
}

bool is_system_header(std::string_view path) {
  constexpr auto roots =
      std::to_array<std::string_view>({"/usr/include/", "/usr/local/include/", "/usr/lib/",
                                       "/usr/lib64/", "/rustc/", "/rust/deps/"});
  constexpr auto parts =
      std::to_array<std::string_view>({"/include/c++/", "/lib/gcc/", "/lib/clang/",
                                       "/sysroot/usr/include/", "/lib/rustlib/", "<built-in>"});
  return std::any_of(roots.begin(), roots.end(),
                     [&](auto root) { return path.starts_with(root); }) ||
         std::any_of(parts.begin(), parts.end(), [&](auto part) { return contains(path, part); });
}

bool is_others_source(std::string_view path) {
  return is_system_header(path) || path.starts_with("/usr/src/rustc-") ||
         contains(path, "cargo/registry/") || contains(path, "cargo/git/checkouts/") ||
         contains(path, "/go/pkg/mod/");
}

bool is_standard_template(std::string_view name, std::string_view file) {
  // The file alone would not do: the user's function may begin with an inlined one.
  if (!is_system_header(file) && file != "???") return false;
  name = without_return_type(trim(name.substr(0, name.find('('))));
  if (name.starts_with('<')) name.remove_prefix(1);
  constexpr auto spaces =
      std::to_array<std::string_view>({"std::", "__gnu_cxx::", "core::", "alloc::", "hashbrown::"});
  return std::any_of(spaces.begin(), spaces.end(),
                     [&](auto space) { return name.starts_with(space); });
}

bool is_startup_code(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>(
      {"(below main)", "_start", "_init", "_fini", "frame_dummy", "register_tm_clones",
       "deregister_tm_clones", "__do_global_dtors_aux", "__libc_csu_init", "__libc_csu_fini"});
  // The last is what sanitizers and coverage add.
  return std::find(names.begin(), names.end(), name) != names.end() || name.starts_with("_sub_I_");
}

bool is_static_initialiser(std::string_view name) {
  constexpr auto prefixes = std::to_array<std::string_view>(
      {"_GLOBAL__sub_", "_GLOBAL__I_", "__static_initialization_and_destruction_",
       "__cxx_global_var_init", "__cxx_global_array_dtor", "__tcf_"});
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return name.starts_with(prefix); });
}

std::string_view without_template_arguments(std::string_view name) {
  size_t from = 0;
  if (name.starts_with("operator<")) {
    from =
        std::min(name.find_first_not_of("<=>", std::string_view("operator").size()), name.size());
    // In "operator<<int>", the last of the brackets opens the arguments.
    if (from < name.size() && name[from] != ' ') --from;
  }
  const size_t open = name.find('<', from);
  return open == 0 || !name.ends_with('>') ? name : trim(name.substr(0, open));
}

bool selects(const std::string& pattern, const std::string& function) {
  if (matches_glob(pattern, function)) return true;
  for (size_t at = function.find('('); at != std::string::npos; at = function.find('(', at + 1)) {
    const std::string_view whole = trim(std::string_view(function).substr(0, at));
    const std::string_view name = without_return_type(whole);
    for (const std::string_view spelling : {whole, name, without_template_arguments(name)}) {
      if (!spelling.empty() && matches_glob(pattern, std::string(spelling))) return true;
    }
  }
  return false;
}

}  // namespace samegrind
