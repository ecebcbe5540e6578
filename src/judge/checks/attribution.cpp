// Not every difference between a profile and DWARF is a fault. These are ordinary:
//
//  - Callgrind changes function at calls and at entries. Assembly that jumps or falls into the
//    middle of its neighbour stays charged to the function that was called.
//  - Valgrind has no name for a symbol without a size, and may not have found or understood a debug
//    file. To say nothing of an object is no false statement, so only what it does say is judged.
//  - DWARF's line 0 means "no line", and profilers fill that gap as they like.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "base/files.h"
#include "engine/own_code.h"
#include "engine/run_check.h"
#include "judge/checks/checks.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

/// Callgrind stays in a function when it jumps into the middle of its own cold piece, or back.
/// Demanglers differ in their blanks, and some keep the hash at the end of a Rust name.
std::string core_of(std::string_view name) {
  name = without_version(name);
  if (is_cold_piece(name))
    name = name.substr(0, std::min(name.rfind(" [clone .cold"), name.rfind(".cold")));
  constexpr size_t hash_size = std::string_view("::h0123456789abcdef").size();
  if (name.size() > hash_size && name.substr(name.size() - hash_size).starts_with("::h"))
    name.remove_suffix(hash_size);
  return join(split(name, " "), "");
}

std::string_view without_leading_dots(std::string_view path) {
  while (path.starts_with("../")) path.remove_prefix(3);
  return path;
}

/// Whether the profile's name for a function is one of the ELF symbols that own the address.
bool names_owner(std::string_view name, const AddressFacts& facts) {
  if (facts.names == nullptr) return false;
  const std::string wanted = core_of(name);
  return std::ranges::any_of(*facts.names, [&](const std::string& alias) {
    if (name == "(below main)") {
      return alias == "_start" || alias.starts_with("__libc_start_") ||
             alias.starts_with("generic_start_main");
    }
    return alias == name || core_of(alias) == wanted;
  });
}

/// Whether a `cfni=` name, or its absence, is right for the address.
bool names_inlined(std::string_view name, const AddressFacts& facts) {
  if (name.empty()) return facts.inlined[1].empty();
  return std::ranges::find(facts.inlined, name) != facts.inlined.end();
}

/// Valgrind leaves paths unnormalised, and may put a relative compilation folder in front twice.
bool same_source_file(std::string_view a, std::string_view b) {
  if (a == b) return true;
  const std::string first = normal_path(a);
  const std::string second = normal_path(b);
  const auto ends_with = [](const std::string& path, std::string_view tail) {
    return path == tail || path.ends_with("/" + std::string(without_leading_dots(tail)));
  };
  return ends_with(first, second) || ends_with(second, first);
}

enum class Kind { function, merged_line, source, marker };

/// An address with self costs, and what the profile says of it.
struct Claim {
  Place place;
  NameId function;
  bool has_line_column;
};

struct ObjectClaims {
  std::vector<Claim> claims;
  /// Where the profile's calls to named functions go.
  std::set<uint64_t> entries;
  bool has_markers = false;
  bool has_files = false;
};

struct Mismatch {
  const Claim* claim;
  const AddressFacts* facts;
};

/// By the object's name. Under "???" the addresses are those of the run, and mean nothing in a
/// file.
std::map<std::string, ObjectClaims> claims_of(const Profile& profile) {
  std::map<std::string, ObjectClaims> objects;
  for (const Part& part : profile.parts) {
    if (!part.has_column("instr")) continue;
    const bool has_lines = part.has_column("line");
    for (const Block& block : part.blocks) {
      ObjectClaims& object = objects[profile.names[block.function.object]];
      for (const Record& record : part.records_of(block)) {
        if (record.kind == Record::Kind::self) {
          object.claims.push_back({record.place, block.function.name, has_lines});
          object.has_markers = object.has_markers || record.place.inlined != 0;
          object.has_files = object.has_files || profile.names[record.place.file] != "???";
        } else if (record.kind == Record::Kind::call) {
          const Target& target = record.target;
          if (is_unnamed(profile.names[target.function.name])) continue;
          objects[profile.names[target.function.object]].entries.insert(target.position.address);
        }
      }
    }
  }
  std::erase_if(objects, [](const auto& entry) {
    return entry.first == "???" || entry.first.empty() || entry.second.claims.empty();
  });
  return objects;
}

Finding unjudged(std::string message, std::string advice) {
  return {.check = Check::attribution,
          .fault = Fault::suite,
          .message = std::move(message),
          .advice = std::move(advice)};
}

class ObjectJudge {
 public:
  ObjectJudge(const Profile& profile, const std::string& path, const ObjectClaims& object,
              const ObjectOpinion& opinion, bool is_own, bool is_newer)
      : profile_(profile),
        path_(path),
        object_(object),
        opinion_(opinion),
        is_own_(is_own),
        is_newer_(is_newer) {}

  Findings judge(bool judge_markers) {
    compare_functions();
    for (size_t i = 0; i < object_.claims.size(); ++i) {
      const Claim& claim = object_.claims[i];
      const AddressFacts& facts = *opinion_.facts[i];
      if (object_.has_files) compare_source(claim, facts);
      if (judge_markers && facts.compiled && !names_inlined(name(claim.place.inlined), facts))
        add(Kind::marker, claim, facts);
    }
    const auto has_line = [](const AddressFacts* facts) { return facts->line != 0; };
    const bool lost_lines = object_.has_files && std::ranges::none_of(opinion_.facts, has_line);
    // The profiler has seen more than can be seen here, so a disagreement would prove nothing.
    if (object_.has_files && !opinion_.problems.empty() && (lost_lines || judge_markers)) {
      return {unjudged(fmt::format("{}: {}.", path_, join(opinion_.problems, "; ")),
                       "Its addresses were not checked. Restore its debug information.")};
    }
    if (lost_lines || is_rebuilt()) {
      return {unjudged(
          fmt::format("{} has been rebuilt, stripped or replaced since the profile was written.",
                      path_),
          "Its addresses were not checked. Profile it again, or restore that build.")};
    }
    Findings findings;
    for (auto& [key, mismatches] : mismatches_)
      findings.push_back(describe(key.first, key.second, mismatches));
    return findings;
  }

 private:
  [[nodiscard]] const std::string& name(NameId id) const { return profile_.names[id]; }

  void add(Kind kind, const Claim& claim, const AddressFacts& facts) {
    if (kind != Kind::function && opinion_.is_folded) {
      const auto [it, is_new] = folded_.try_emplace(facts.symbol);
      if (is_new) it->second = opinion_.is_folded(claim.place.position.address);
      if (it->second) return;
    }
    mismatches_[{without_context(name(claim.function)), kind}].push_back({&claim, &facts});
  }

  void compare_functions() {
    std::map<std::pair<NameId, uint64_t>, bool> verdicts;
    std::set<std::string_view> confirmed;
    // Symbols that were called, and whose entry the profile charges to no function of that name.
    std::set<uint64_t> usurped;
    std::set<uint64_t> entered;
    std::vector<size_t> doubtful;
    auto it = verdicts.end();
    for (size_t i = 0; i < object_.claims.size(); ++i) {
      const Claim& claim = object_.claims[i];
      const AddressFacts& facts = *opinion_.facts[i];
      const std::string& function = name(claim.function);
      const std::pair key(claim.function, facts.symbol);
      bool is_new = false;
      if (it == verdicts.end() || it->first != key)
        std::tie(it, is_new) = verdicts.try_emplace(key, true);
      if (is_new && !is_unnamed(function)) {
        it->second = names_owner(without_context(function), facts);
        if (it->second) confirmed.insert(without_context(function));
      }
      if (facts.is_entry && object_.entries.contains(claim.place.position.address)) {
        (it->second ? entered : usurped).insert(facts.symbol);
      }
      if (!it->second || !facts.is_code) doubtful.push_back(i);
    }
    for (const size_t i : doubtful) {
      const AddressFacts& facts = *opinion_.facts[i];
      const bool strayed = facts.is_code && !facts.compiled &&
                           confirmed.contains(without_context(name(object_.claims[i].function))) &&
                           (!usurped.contains(facts.symbol) || entered.contains(facts.symbol));
      if (!strayed) add(Kind::function, object_.claims[i], facts);
    }
  }

  void compare_source(const Claim& claim, const AddressFacts& facts) {
    if (facts.line == 0) return;
    const Place& place = claim.place;
    if (last_files_ == same_files_.end() || last_files_->first.first != place.file ||
        last_files_->first.second.data() != facts.file.data()) {
      bool is_new = false;
      std::tie(last_files_, is_new) = same_files_.try_emplace({place.file, facts.file});
      if (is_new) last_files_->second = same_source_file(name(place.file), facts.file);
    }
    const bool same_line = !claim.has_line_column || place.position.line == facts.line;
    if (last_files_->second && same_line) return;
    add(same_line && name(place.file) != "???" ? Kind::merged_line : Kind::source, claim, facts);
  }

  /// A profile has no build id. But a file that is newer and disagrees is more likely another build
  /// than a fault; so is one in which calls do not arrive at the starts of functions.
  [[nodiscard]] bool is_rebuilt() const {
    const auto telling = [](const auto& entry) { return entry.first.second != Kind::merged_line; };
    if (std::ranges::none_of(mismatches_, telling)) return false;
    const auto entries = std::span(opinion_.facts).subspan(object_.claims.size());
    const auto missed =
        std::ranges::count_if(entries, [](auto* facts) { return !facts->is_entry; });
    return is_newer_ || (missed > 0 && static_cast<size_t>(missed) * 3 >= entries.size());
  }

  [[nodiscard]] std::string evidence(Kind kind, const Mismatch& mismatch) const {
    const Place& place = mismatch.claim->place;
    const AddressFacts& facts = *mismatch.facts;
    const auto inlined = [](std::string_view function) {
      return function.empty() ? std::string("not inlined") : fmt::format("inlined {}", function);
    };
    if (kind == Kind::function && facts.names == nullptr)
      return facts.is_code ? "no symbol owns it" : "there is no code there";
    if (kind == Kind::function) return "the symbol there is " + facts.names->front();
    if (kind == Kind::marker) {
      return fmt::format("the profile says {}, DWARF {}", inlined(name(place.inlined)),
                         inlined(facts.inlined[2]));
    }
    return fmt::format(
        "the profile says {}{}, DWARF {}:{}", normal_path(name(place.file)),
        mismatch.claim->has_line_column ? fmt::format(":{}", place.position.line) : "",
        normal_path(facts.file), facts.line);
  }

  [[nodiscard]] Finding describe(std::string_view function, Kind kind,
                                 std::vector<Mismatch>& mismatches) const {
    const auto address = [](const Mismatch& m) { return m.claim->place.position.address; };
    std::ranges::stable_sort(mismatches, {}, address);
    mismatches.erase(std::unique(mismatches.begin(), mismatches.end(),
                                 [&](auto& a, auto& b) { return address(a) == address(b); }),
                     mismatches.end());
    constexpr std::array<std::string_view, 4> faults = {
        "is charged with instructions of another function",
        "has instructions charged to the right line of the wrong file",
        "has instructions charged to the wrong source line", "has a wrong or lost cfni= marker"};
    const AddressFacts& first = *mismatches.front().facts;
    Finding finding{
        .check = Check::attribution,
        .fault = Fault::profiler,
        .message = fmt::format("{} ({}) {}.", function, file_name(path_),
                               faults.at(static_cast<size_t>(kind))),
        .advice = profiler_advice(profile_),
        .place = {{std::string(function), {shown_path(normal_path(first.file)), first.line}}},
        .own = is_own_};
    constexpr size_t most_examples = 3;
    for (const Mismatch& mismatch : mismatches) {
      finding.addresses.push_back(address(mismatch));
      if (finding.details.size() == most_examples) continue;
      finding.details.push_back(
          fmt::format("{:#x}: {}", address(mismatch), evidence(kind, mismatch)));
    }
    if (mismatches.size() > most_examples)
      finding.details.push_back(fmt::format("and {} more", mismatches.size() - most_examples));
    return finding;
  }

  const Profile& profile_;
  const std::string& path_;
  const ObjectClaims& object_;
  const ObjectOpinion& opinion_;
  bool is_own_;
  /// The file was written after the profile.
  bool is_newer_;
  std::map<std::pair<std::string_view, Kind>, std::vector<Mismatch>> mismatches_;
  /// Whether a file of the profile is one of DWARF's, and the entry that was asked for last.
  std::map<std::pair<NameId, std::string_view>, bool> same_files_;
  decltype(same_files_)::iterator last_files_ = same_files_.end();
  /// By symbol.
  std::map<uint64_t, bool> folded_;
};

}  // namespace

Findings check_attribution(const Profile& profile, std::optional<int64_t> written,
                           const OwnCode& own, bool markers_required, Symbolizer& symbolizer) {
  const std::map<std::string, ObjectClaims> objects = claims_of(profile);
  if (objects.empty()) {
    if (!profile.has_costs()) return {};
    return {unjudged(
        "The profile has no addresses in object files, so its attribution was not checked.",
        "Profile with --dump-instr=yes.")};
  }
  const bool has_markers = std::ranges::any_of(profile.parts, &Part::has_markers);
  bool has_inlined_code = false;
  Findings findings;
  for (const auto& [path, object] : objects) {
    // Valgrind calls a wrapper by the name of what it wraps, which is not its symbol.
    if (owner_of({.object = path}) == Owner::samegrind || is_python_source(path)) continue;
    std::vector<uint64_t> addresses;
    for (const Claim& claim : object.claims) addresses.push_back(claim.place.position.address);
    addresses.insert(addresses.end(), object.entries.begin(), object.entries.end());
    const ObjectOpinion opinion = symbolizer.opinion_on(path, addresses);
    if (opinion.facts.empty()) {
      findings.push_back(unjudged(
          opinion.failure + ".",
          "Its addresses were not checked. Attribution needs the files that were profiled."));
      continue;
    }
    has_inlined_code = has_inlined_code || std::ranges::any_of(opinion.facts, [](auto* facts) {
                         return !facts->inlined[1].empty();
                       });
    // A profiler may read the inlined calls of a program and not those of its libraries.
    const bool is_own = owner_of({.object = path}, own) == Owner::own;
    const bool judge_markers = object.has_markers || (has_markers && is_own);
    const bool is_newer = written && modification_time(path) > written;
    append(findings,
           ObjectJudge(profile, path, object, opinion, is_own, is_newer).judge(judge_markers));
  }
  if (markers_required && !has_markers && has_inlined_code) {
    findings.push_back(
        {.check = Check::attribution,
         .fault = Fault::profiler,
         .message = "The profile has no cfni= markers, although inlined code ran and the suite "
                    "requires them.",
         .advice =
             "Only some forks of Valgrind write them, and those need --read-inline-info=yes."});
  }
  return findings;
}

void drop_repeated_attribution(Findings& findings) {
  std::set<std::tuple<std::string, std::string, std::vector<uint64_t>, Level>> said;
  std::erase_if(findings, [&](const Finding& f) {
    return f.check == Check::attribution &&
           !said.emplace(f.program, f.message, f.addresses, f.level).second;
  });
}

}  // namespace samegrind
