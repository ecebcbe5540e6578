#include "suite/expander.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/files.h"
#include "base/lists.h"
#include "base/phrases.h"

namespace samegrind {

Expander::Expander(const Yaml* vars, Variables defines, std::string folder)
    : defines_(std::move(defines)), folder_(std::move(folder)) {
  if (vars == nullptr) return;
  for (const auto& [name, value] : vars->map("vars")) vars_[name.text] = value;
}

std::string Expander::text(const Yaml& value) { return expand(value, false, 0); }

std::string Expander::path(const Yaml& value) {
  const std::string expanded = expand(value, true, 0);
  if (expanded.empty()) throw value.error("a path cannot be empty");
  return join_path(folder_, expanded);
}

std::string Expander::command(const Yaml& value) {
  const std::string plain = text(value);
  return contains(plain, "/") ? expand(value, true, 0) : plain;
}

Strings Expander::command_line(const std::vector<Yaml>& words) {
  std::set<std::string> earlier = std::exchange(used_, {});
  Strings line;
  for (const Yaml& word : words) line.push_back(line.empty() ? command(word) : text(word));
  used_by_commands_.push_back(used_);
  used_.merge(earlier);
  return line;
}

Variables Expander::secrets() const {
  Variables secrets = defines_;
  std::erase_if(secrets, [&](const auto& define) {
    return std::ranges::all_of(used_by_commands_,
                               [&](const auto& used) { return used.contains(define.first); });
  });
  return secrets;
}

void Expander::require_defines_used() const {
  std::set<std::string> known = used_;
  for (const auto& [name, value] : vars_) known.insert(name);
  for (const auto& [name, value] : defines_) {
    if (known.contains(name)) continue;
    throw input_error(fmt::format("--define {}: the suite has no such variable{}", name,
                                  suggestion(name, {known.begin(), known.end()})));
  }
}

std::string Expander::expand(const Yaml& value, bool is_path, size_t depth) {
  constexpr size_t deepest = 16;
  constexpr size_t longest = size_t{1} << 20U;
  if (depth > deepest) throw value.error("this variable is defined in terms of itself");
  std::string_view rest = value.kind == Yaml::Kind::nothing ? value.text : value.scalar("this");
  // Each use counts for something, since empty variables can multiply too.
  constexpr size_t most_work = size_t{128} << 20U;
  work_ += rest.size() + 64;
  if (depth > 0 && work_ > most_work)
    throw value.error("the suite's variables expand past 128 MiB");
  std::string result;
  for (size_t at = rest.find("${"); at != std::string_view::npos; at = rest.find("${")) {
    result += rest.substr(0, at);
    const bool escaped = at > 0 && rest[at - 1] == '$';
    rest.remove_prefix(at + 2);
    if (escaped) {
      result += '{';
      continue;
    }
    const size_t close = rest.find('}');
    if (close == std::string_view::npos) throw value.error("\"${\" is never closed");
    const std::string name(rest.substr(0, close));
    rest.remove_prefix(close + 1);
    used_.insert(name);
    if (const auto define = defines_.find(name); define != defines_.end()) {
      result += result.empty() ? defined_value(define->second, is_path, rest.starts_with('/'))
                               : define->second;
    } else if (const auto var = vars_.find(name); var != vars_.end()) {
      result += expand(var->second, is_path && result.empty(), depth + 1);
    } else {
      const std::string nearest =
          suggestion(name, strings_of(vars_, [](auto& known) { return known.first; }));
      throw value.error(fmt::format(
          "unknown variable {}{}", in_quotes(name),
          nearest.ends_with('?') ? nearest : "; add it to vars, or write $${ for a literal ${"));
    }
    if (result.size() > longest) throw value.error("this value expands to more than 1 MiB");
  }
  return result.append(rest);
}

std::string Expander::defined_value(const std::string& value, bool is_path,
                                    bool slash_follows) const {
  if (value.empty() || value.starts_with('/')) return value;
  const bool from_here = is_path ? path_exists(value) || !path_exists(join_path(folder_, value))
                                 : path_exists(value) && (slash_follows || contains(value, "/"));
  return from_here ? join_path(real_path("."), value) : value;
}

}  // namespace samegrind
