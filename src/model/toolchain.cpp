#include "model/toolchain.h"

#include <algorithm>
#include <array>

#include "base/escape.h"
#include "base/keys.h"

namespace samegrind {
namespace {

constexpr std::string_view compiler_separator = " | ";
constexpr std::string_view library_prefix = "library ";
constexpr const char* compiler_fact = "compiler";

struct PlainFact {
  std::string_view name;
  std::string Toolchain::*member;
  bool moves_own_costs = false;
  /// Whether a toolchain has it depends on the program.
  bool optional = false;
};

constexpr auto plain_facts = std::to_array<PlainFact>({
    {"architecture", &Toolchain::architecture, true},
    {"cpuid", &Toolchain::cpuid, true, true},
    {"profiler", &Toolchain::profiler},
    {"C library", &Toolchain::c_library},
    {"cpu", &Toolchain::cpu},
    {"loader cache", &Toolchain::loader_cache},
    {"path lengths", &Toolchain::path_lengths},
    {"environment", &Toolchain::environment},
});

}  // namespace

std::string compilers_text(const std::set<std::string>& compilers) {
  return join({compilers.begin(), compilers.end()}, compiler_separator);
}

Toolchain::Facts Toolchain::facts() const {
  Facts all = others;
  for (const PlainFact& fact : plain_facts) all.emplace(fact.name, this->*fact.member);
  all.emplace(compiler_fact, compilers_text(compilers));
  for (const auto& [name, build] : libraries)
    all.emplace(std::string(library_prefix) + name, build);
  std::erase_if(all, [](const auto& fact) { return fact.second.empty(); });
  return all;
}

void Toolchain::set_fact(const std::string& name, const std::string& value) {
  const auto* plain =
      std::ranges::find_if(plain_facts, [&](const PlainFact& fact) { return fact.name == name; });
  if (plain != plain_facts.end()) {
    this->*plain->member = value;
  } else if (name == compiler_fact) {
    const Strings entries = split(replace_all(value, compiler_separator, "\n"), "\n");
    compilers = {entries.begin(), entries.end()};
  } else if (name.starts_with(library_prefix)) {
    libraries[name.substr(library_prefix.size())] = value;
  } else {
    others[name] = value;
  }
}

void Toolchain::complete_from(const Toolchain& other) {
  const Facts known = facts();
  for (const auto& [name, value] : other.facts()) {
    if (!known.contains(name)) set_fact(name, value);
  }
}

std::vector<ToolchainChange> changes_between(const Toolchain& before, const Toolchain& after) {
  std::map<std::string, ToolchainChange> changes;
  const auto add = [&](const std::string& name, const std::string& a, const std::string& b,
                       bool moves_own_costs, bool follows_program) {
    if (a != b) changes[name] = {name, a, b, moves_own_costs, follows_program};
  };
  for (const PlainFact& fact : plain_facts) {
    const std::string& a = before.*fact.member;
    const std::string& b = after.*fact.member;
    add(std::string(fact.name), a, b, fact.moves_own_costs,
        fact.optional && (a.empty() || b.empty()));
  }
  // A program that gains or loses a source file in another language still has its compilers.
  const auto within = [](const std::set<std::string>& some, const std::set<std::string>& all) {
    return !some.empty() && std::includes(all.begin(), all.end(), some.begin(), some.end());
  };
  add(compiler_fact, compilers_text(before.compilers), compilers_text(after.compilers), true,
      within(before.compilers, after.compilers) || within(after.compilers, before.compilers));
  for (const std::string& name : keys_of_both(before.libraries, after.libraries)) {
    const std::string a = value_or_empty(before.libraries, name);
    const std::string b = value_or_empty(after.libraries, name);
    add(std::string(library_prefix) + name, a, b, false, a.empty() || b.empty());
  }
  for (const std::string& name : keys_of_both(before.others, after.others))
    add(name, value_or_empty(before.others, name), value_or_empty(after.others, name), false,
        false);

  std::vector<ToolchainChange> sorted;
  sorted.reserve(changes.size());
  for (auto& [name, change] : changes) sorted.push_back(std::move(change));
  return sorted;
}

std::string compiler_in(std::string_view producer) {
  Strings words = split(producer, " ");
  std::erase_if(words, [](const std::string& word) {
    return contains(word, "/") || word.starts_with("-g") || word.starts_with("-frandom-seed");
  });
  return printable(join(words, " "));
}

Strings contradictions(const Toolchain& a, const Toolchain& b) {
  Strings lines;
  for (const ToolchainChange& change : changes_between(a, b)) {
    if (!change.before.empty() && !change.after.empty())
      lines.push_back(change.fact + ": " + change.before + " -> " + change.after);
  }
  return lines;
}

}  // namespace samegrind
