#include "model/function_names.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace samegrind {
namespace {

/// Opened minus closed angle brackets.
ptrdiff_t bracket_balance(std::string_view text) {
  return std::ranges::count(text, '<') - std::ranges::count(text, '>');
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

/// Of `operator<<`, `operator()` or `operator bool`, at the beginning of the text.
size_t length_of_operator(std::string_view text) {
  constexpr size_t word = std::string_view("operator").size();
  if (starts_with_any(text.substr(word), {"()", "[]"})) return word + 2;
  const size_t end = text.substr(word).starts_with(' ')
                         ? text.find_first_of("(<", word)
                         : text.find_first_not_of("+-*/%^&|~!=<>,", word);
  const size_t length = std::min(end, text.size());
  // In "operator==<int>", the last of the brackets opens the arguments.
  return length > word + 1 && text[length - 1] == '<' && length < text.size() &&
                 text[length] != '(' && text[length] != ' '
             ? length - 1
             : length;
}

Strings words_in(std::string_view function) {
  // The parameters may have vector types, which differ between the variants.
  std::string name = replace_all(function, "(anonymous namespace)", "");
  const size_t clone = name.find("[clone");
  name = name.substr(0, name.find('(')) + " " +
         (clone == std::string::npos ? "" : name.substr(clone + 6));
  return split(lower_case(name), " _.:-<>[],");
}

bool is_processor_word(const std::string& word) {
  static const Strings names = split(
      "popcnt mmx f16c arch nehalem westmere sandybridge ivybridge haswell broadwell skylake "
      "icelake cascadelake sapphirerapids",
      " ");
  return is_among(word, names) || starts_with_any(word, {"sse", "ssse", "avx", "evex", "bmi", "fma",
                                                         "pclmul", "vpclmul", "aesni", "vaes"});
}

bool is_fallback_word(const std::string& word) {
  return is_among(word, {"default", "generic", "fallback", "scalar", "plain", "portable"});
}

/// As in `sse4_2`, `foo.avx2.0` and `arch_x86_64_v3`.
bool is_detail_word(const std::string& word) {
  return parse_number(word) || is_among(word, {"x86", "v2", "v3", "v4", "vl256", "vl512", "vnni"});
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
    if (std::ranges::find(marks, word) != marks.end()) {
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

bool is_shell(std::string_view object) {
  return is_among(file_name(object), {"sh", "dash", "bash", "zsh", "ksh", "busybox"});
}

bool is_executable_name(std::string_view object) {
  const std::string_view name = file_name(object);
  return !name.empty() && !name.starts_with("???") && !name.starts_with('[') &&
         !name.ends_with(".so") && !contains(name, ".so.") && !name.ends_with(".dylib");
}

bool is_in_standard_namespace(std::string_view name) {
  name = without_return_type(trim(name.substr(0, name.find('('))));
  if (name.starts_with('<')) name.remove_prefix(1);
  return starts_with_any(name, {"std::", "__gnu_cxx::", "core::", "alloc::", "hashbrown::"});
}

bool is_static_initialiser(std::string_view name) {
  return starts_with_any(
      name, {"_GLOBAL__sub_", "_GLOBAL__I_", "__static_initialization_and_destruction_",
             "__cxx_global_var_init", "__cxx_global_array_dtor", "__tcf_"});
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

std::string short_name(std::string_view name) {
  const bool is_of_go = contains(name, ".(");
  if (is_of_go || (!contains(name, "::") && !contains(name, "("))) return std::string(name);
  std::string text = replace_all(without_clone_suffix(name), "(anonymous namespace)::", "");
  text = replace_all(text, "::__cxx11::", "::");
  // Rust's `<Type as Trait>::method`.
  if (const size_t as = text.find(" as "); text.starts_with('<') && as != std::string::npos) {
    const std::string type = text.substr(1, std::min(as, text.find('<', 1)) - 1);
    text.insert(0, type.substr(type.rfind(' ') + 1));
  }
  std::string kept;
  size_t start = 0;
  int depth = 0;
  bool has_parameters = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (depth == 0 && text.compare(i, 8, "operator") == 0 &&
        (i == 0 || contains(": ", text.substr(i - 1, 1)))) {
      const size_t length = length_of_operator(std::string_view(text).substr(i));
      kept += text.substr(i, length);
      i += length - (text.compare(i + length, 2, " <") == 0 ? 0 : 1);
    } else if (letter == '<' || letter == '(' || letter == '[') {
      has_parameters = has_parameters || (depth == 0 && letter == '(');
      ++depth;
    } else if (letter == '>' || letter == ')' || letter == ']') {
      // Not the arrow of a return type.
      if (i == 0 || text[i - 1] != '-') --depth;
    } else if (depth == 0 && letter == ' ') {
      // After the parameters come qualifiers, and before them the return type.
      if (!has_parameters) start = kept.size();
      if (has_parameters) i = std::min(text.find("::", i), text.size()) - 1;
    } else if (depth == 0) {
      kept += letter;
    }
  }
  kept = replace_all(replace_all(kept.substr(start), "::::", "::"), "}::operator()", "}");
  if (kept.ends_with("::")) kept.resize(kept.size() - 2);
  return depth != 0 || kept.empty() || kept.starts_with(':') ? std::string(name) : kept;
}

bool selects(const std::string& pattern, const std::string& function) {
  if (matches_glob(pattern, function) || pattern == short_name(function)) return true;
  for (size_t at = function.find('('); at != std::string::npos; at = function.find('(', at + 1)) {
    const std::string_view whole = trim(std::string_view(function).substr(0, at));
    const std::string_view name = without_return_type(whole);
    for (const std::string_view spelling : {whole, name, without_template_arguments(name)}) {
      if (!spelling.empty() && matches_glob(pattern, std::string(spelling))) return true;
    }
  }
  return false;
}

std::string family_of(std::string_view function) {
  Strings kept;
  bool follows_processor = false;
  for (const std::string& word : words_in(function)) {
    follows_processor = is_processor_word(word) || is_fallback_word(word) ||
                        (follows_processor && is_detail_word(word));
    if (!follows_processor) kept.push_back(word);
  }
  return join(kept, " ");
}

bool names_processor(std::string_view function, bool or_fallback) {
  return std::ranges::any_of(words_in(function), [&](const std::string& word) {
    return is_processor_word(word) || (or_fallback && is_fallback_word(word));
  });
}

bool names_avx_512(std::string_view function) {
  return std::ranges::any_of(words_in(function), [](const std::string& word) {
    return word.starts_with("avx512") ||
           is_among(word, {"evex", "icelake", "cascadelake", "sapphirerapids", "v4"});
  });
}

}  // namespace samegrind
