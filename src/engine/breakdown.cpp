// A line of the user's source pays for its own instructions and for all that its calls into
// libraries cost. A library here is all that the user did not write: other objects, the standard
// library's templates, and libc in a static executable.
//
// A profile has the exact cost of each call, but not what became of it further down. So what a
// library calls back, and what it allocates, is shared among its callers in proportion.

#include "engine/breakdown.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <valarray>

#include "base/digest.h"
#include "base/edits.h"
#include "base/error.h"
#include "base/files.h"
#include "base/keys.h"
#include "engine/allocator.h"
#include "engine/libraries.h"
#include "engine/own_code.h"
#include "engine/symbolizer.h"
#include "model/function_names.h"

namespace samegrind {
namespace {

/// One for each metric.
using Values = std::valarray<double>;

/// glibc has a variant of some functions for each kind of processor: `__strlen_avx2` is `strlen`.
std::string name_as_called(const FunctionKey& function) {
  if (is_unnamed(function.name)) return "a function of " + std::string(file_name(function.object));
  std::string_view name = without_clone_suffix(without_version(function.name));
  for (const char* mark : {"_sse", "_ssse3", "_avx", "_evex", "_erms", "_fma", "_generic"}) {
    if (name.starts_with("__") && contains(name, mark))
      return std::string(name.substr(2, name.find(mark) - 2));
  }
  return lasting_name(name);
}

std::string digests_of_lines(const std::string& path) {
  std::string digests;
  try {
    const std::string text = is_file(path) ? read_file(path) : "";
    for (std::string_view rest = text; !rest.empty();)
      digests += to_hex(digest_of(join(split(take_line(rest), " \t"), "")), line_digest_size);
  } catch (const Error& error) {
    rethrow_if_machine(error);
  }
  return digests;
}

/// The last line of the Python function that begins at `first`, perhaps with a decorator.
uint64_t end_of_python_function(const Lines& lines, uint64_t first) {
  uint64_t last = first;
  for (uint64_t line = first + 1; line <= lines.size(); ++line) {
    const std::string_view words = trim(lines[line - 1]);
    if (words.empty() || words.starts_with('#')) continue;
    const bool is_in_head = words.starts_with(')') || trim(lines[last - 1]).starts_with('@');
    if (!is_in_head &&
        lines[line - 1].find_first_not_of(" \t") <= lines[first - 1].find_first_not_of(" \t"))
      break;
    last = line;
  }
  return last;
}

/// Other comparisons leave prices out, since those follow addresses and sizes.
Strings priced_events(std::span<const Profile> profiles) {
  Strings events = counted_events(profiles);
  for (const Profile& profile : profiles) {
    for (const std::string& event : profile.parts.empty() ? Strings() : profile.parts[0].events) {
      if (is_price(event) && !is_among(event, events)) events.push_back(event);
    }
  }
  return events;
}

class BreakdownBuilder {
 public:
  explicit BreakdownBuilder(const BreakdownInput& input)
      : in_(input),
        tally_(tally_of(input.profiles, priced_events(input.profiles), filter_of(input.own),
                        TallyDetail::flow)),
        allocator_(tally_),
        is_in_own_object_(functions_in(input.own)) {}

  MeasuredCosts build() {
    if (in_.symbolizer != nullptr)
      result_.uncounted = allocator_.why_uncountable(in_.own, *in_.symbolizer);
    for (const std::string& object : in_.symbolizer != nullptr ? in_.own.objects : Strings()) {
      if (in_.symbolizer->is_unchanged(object)) readable_.insert(object);
    }
    choose_metrics();
    find_users_functions();
    add_up();
    for (const auto& [key, function] : tally_.functions) {
      if (is_go(key)) add_by_address(key, function);
      if (const std::string* name = find_value(users_, key)) add_function(*name, key, function);
    }
    // The user's code in a template of a library is reached through that.
    for (const auto& [key, function] : tally_.functions) {
      if (is_in_own_object_(key) && !users_.contains(key) && !is_go(key)) effects_of(key);
    }
    finish();
    return std::move(result_);
  }

 private:
  struct CostSum {
    double count = 0;
    Values values;

    void add(double calls, const Values& more) {
      if (values.size() == 0) values.resize(more.size());
      count += calls;
      values += more;
    }
  };

  /// What all the calls of one library function lead to.
  struct CallEffects {
    double calls = 0;
    double instructions = 0;
    double requests = 0;
    /// By own function.
    std::map<std::string, CostSum> callbacks;
  };

  /// The stack, the callee and whether that is own code.
  using LineCostKey = std::tuple<std::vector<StackFrame>, std::string, bool>;

  void choose_metrics() {
    for (const std::string& metric : in_.metrics) {
      std::vector<std::pair<size_t, Term>> columns;
      const std::vector<Term> terms = terms_of(metric, tally_.events);
      for (const Term& term : terms) {
        const auto it = std::ranges::find(tally_.events, term.event);
        if (it != tally_.events.end()) columns.emplace_back(it - tally_.events.begin(), term);
      }
      if (columns.size() < terms.size()) continue;
      if (metric == allocations_metric && !result_.uncounted.empty()) continue;
      if (metric == allocations_metric) allocations_ = terms_.size();
      result_.breakdown.metrics.push_back(metric);
      terms_.push_back(std::move(columns));
    }
  }

  [[nodiscard]] Amount units_in(CostRow costs, size_t metric) const {
    Amount sum = 0;
    for (const auto& [column, term] : terms_[metric]) sum += Amount{term.weight} * costs[column];
    return sum;
  }

  static uint64_t whole(Amount units) { return static_cast<uint64_t>(units / term_units); }

  [[nodiscard]] Values values_of(CostRow costs) const {
    Values values(terms_.size());
    for (size_t i = 0; i < terms_.size(); ++i)
      values[i] = static_cast<double>(units_in(costs, i)) / term_units;
    return values;
  }

  static Costs costs_of(const CallTally& call) {
    Costs costs = call.further_costs;
    costs.insert(costs.begin(), call.cost);
    return costs;
  }

  [[nodiscard]] Values values_of(const CallTally& call) const { return values_of(costs_of(call)); }

  std::vector<StackFrame> whole_stack_at(const FunctionKey& key, const Site& site) const {
    if (readable_.contains(key.object) && site.address != 0) {
      std::vector<StackFrame> stack = in_.symbolizer->raw_stack_at(key.object, site.address);
      if (!stack.empty()) return stack;
    }
    if (site.line == 0) return {};
    return {{std::string(key.name), {std::string(site.file), site.line}}};
  }

  std::vector<StackFrame> users_stack_at(const FunctionKey& key, const Site& site) {
    std::vector<StackFrame> stack = whole_stack_at(key, site);
    // DWARF may know only a function's bare name.
    if (!stack.empty()) stack.back().function = lasting_name(key.name);
    for (StackFrame& frame : stack) frame.source.file = users_path(frame.source.file);
    std::erase_if(stack, [](const StackFrame& frame) {
      return frame.source.line == 0 || frame.source.file.empty();
    });
    return stack;
  }

  /// From the project's root if it lies there; empty for a system header.
  const std::string& users_path(const std::string& file) {
    const auto [known, is_new] = paths_.try_emplace(file);
    if (!is_new) return known->second;
    if (is_dependency(owner_of({.file = normal_path(file)}))) return known->second;
    const std::string path = source_path(file, in_.root);
    if (in_.lines != nullptr)
      result_.breakdown.sources[path] = in_.lines->of(join_path(in_.root, path));
    return known->second = path;
  }

  void find_users_functions() {
    std::set<std::string_view> objects_with_lines;
    std::vector<FunctionKey> without_lines;
    for (const auto& [key, function] : tally_.functions) {
      if (!is_in_own_object_(key) || function.sites.empty() ||
          owner_of({.name = key.name}) == Owner::startup || allocator_.share_inside(key) == 1 ||
          is_go(key))
        continue;
      std::vector<StackFrame> stack;
      auto site = function.sites.begin();
      for (; site != function.sites.end() && (stack = whole_stack_at(key, site->first)).empty();)
        ++site;
      if (stack.empty()) {
        without_lines.push_back(key);
        continue;
      }
      objects_with_lines.insert(key.object);
      const bool is_template = in_.symbolizer != nullptr
                                   ? users_path(stack.back().source.file).empty()
                                   : owner_of(key, in_.own) == Owner::standard_library;
      if (is_template) continue;
      users_[key] = lasting_name(key.name);
      if (in_.symbolizer == nullptr) continue;
      producers_.insert(in_.symbolizer->producer_at(key.object, site->first.address));
      uint64_t& size = result_.breakdown.functions[users_[key]].code_size;
      size = std::max(size, in_.symbolizer->code_size_at(key.object, site->first.address));
    }
    for (const FunctionKey& key : without_lines) {
      // Addresses change with every build, so they are no names.
      if (!objects_with_lines.contains(key.object)) users_[key] = name_as_called(key);
    }
  }

  /// The totals are summed in whole numbers, so that they are exact.
  void add_up() {
    std::vector<Amount> all(terms_.size());
    std::map<std::string_view, Amount> time_parts;
    Values own(terms_.size());
    Values heap(terms_.size());
    double requests = 0;
    for (const auto& [key, function] : tally_.functions) {
      for (const auto& [callee, call] : function.calls) {
        if (callee != key) entered_[callee].calls += static_cast<double>(call.count);
        if (callee != key) entered_[callee].instructions += static_cast<double>(call.cost);
        const double asked = allocator_.requests(key, callee, call.count);
        requests += asked;
        if (allocations_ && users_.contains(key)) own[*allocations_] += asked;
      }
      // A pin makes up a random device with millions of instructions, behind which much could hide.
      const Owner owner = owner_of(key);
      if (owner == Owner::loader || owner == Owner::samegrind) continue;
      for (size_t i = 0; i < all.size(); ++i) {
        all[i] += units_in(function.self, i);
        for (const auto& [column, term] : terms_[i]) {
          if (!term.part.empty())
            time_parts[term.part] += Amount{term.weight} * function.self[column];
        }
      }
      if (users_.contains(key)) {
        own += values_of(function.self);
      } else {
        heap += values_of(function.self) * allocator_.share_inside(key);
      }
    }
    if (allocations_) all[*allocations_] = Amount{std::llround(requests)} * term_units;
    for (const auto& [part, units] : time_parts)
      result_.breakdown.time_parts[std::string(part)] = whole(units);
    auto& [of_own, of_allocator, of_libraries] = result_.breakdown.parties;
    of_own = rounded(own);
    of_allocator = rounded(heap);
    for (size_t i = 0; i < all.size(); ++i) {
      const uint64_t total = result_.metrics[result_.breakdown.metrics[i]] = whole(all[i]);
      of_libraries.push_back(total - std::min(total, of_own[i] + of_allocator[i]));
    }
  }

  /// For the user's lines inside a template, which `add_up` took for a library's.
  void count_as_own(CostRow costs) {
    auto& [of_own, of_allocator, of_libraries] = result_.breakdown.parties;
    for (size_t i = 0; i < terms_.size(); ++i) {
      const uint64_t moved = std::min(whole(units_in(costs, i)), of_libraries[i]);
      of_libraries[i] -= moved;
      of_own[i] += moved;
    }
  }

  static std::vector<uint64_t> rounded(const Values& values) {
    std::vector<uint64_t> costs;
    for (const double value : values)
      costs.push_back(static_cast<uint64_t>(std::llround(std::max(value, 0.0))));
    return costs;
  }

  void add_line_cost(const std::string& function, const std::vector<StackFrame>& stack,
                     const std::string& callee, bool own, double count, const Values& values) {
    line_costs_[function][{stack, callee, own}].add(count, values);
  }

  /// What one call leads to: its requests to the heap, and its calls of own code.
  CallEffects effects_of_call(const FunctionKey& caller, const FunctionKey& callee,
                              const CallTally& call) {
    CallEffects found{.requests = allocator_.requests(caller, callee, call.count)};
    if (const std::string* name = find_value(users_, callee)) {
      found.callbacks[*name].add(static_cast<double>(call.count), values_of(call));
    } else if (allocator_.share_inside(callee) < 1 && callee != caller) {
      const CallEffects& all = effects_of(callee);
      const double by_count =
          std::min(1.0, static_cast<double>(call.count) / std::max(all.calls, 1.0));
      const double by_cost =
          std::min(1.0, static_cast<double>(call.cost) / std::max(all.instructions, 1.0));
      found.requests += all.requests * by_count;
      for (const auto& [function, sum] : all.callbacks)
        found.callbacks[function].add(sum.count * by_count, sum.values * by_cost);
    }
    return found;
  }

  /// Within a cycle of library functions, one that is still being looked at leads nowhere.
  const CallEffects& effects_of(const FunctionKey& key) {
    const auto [known, is_new] = effects_.try_emplace(key);
    const FunctionTally* function = find_value(tally_.functions, key);
    if (!is_new || function == nullptr) return known->second;
    CallEffects all = entered_[key];
    const auto add = [&](const FunctionKey& callee, const CallTally& call) {
      const CallEffects found = effects_of_call(key, callee, call);
      all.requests += found.requests;
      for (const auto& [name, sum] : found.callbacks)
        all.callbacks[name].add(sum.count, sum.values);
    };
    if (!is_in_own_object_(key) || in_.symbolizer == nullptr) {
      for (const auto& [callee, call] : function->calls) add(callee, call);
      return known->second = std::move(all);
    }
    // A lambda that is inlined into a template counts as a function that the template calls back.
    std::map<std::string, Values> inlined;
    const auto in_users_code = [&](const std::vector<StackFrame>& stack, const Values& values) {
      inlined.try_emplace(stack.back().function, terms_.size()).first->second += values;
      return stack.back().function;
    };
    for (const auto& [site, costs] : function->sites) {
      const std::vector<StackFrame> stack = users_stack_at(key, site);
      if (stack.empty()) continue;
      add_line_cost(in_users_code(stack, values_of(costs)), stack, "", false, 0, values_of(costs));
      count_as_own(costs);
    }
    for (const auto& [at, call] : function->call_sites) {
      const std::vector<StackFrame> stack = users_stack_at(key, at.first);
      stack.empty() ? add(at.second, call)
                    : add_call(in_users_code(stack, values_of(call)), stack, key, at.second, call);
    }
    for (const auto& [name, values] : inlined) {
      all.callbacks[name].add(all.calls, values);
      result_.breakdown.functions[name].called += static_cast<uint64_t>(all.calls);
    }
    return known->second = std::move(all);
  }

  void add_call(const std::string& name, const std::vector<StackFrame>& stack,
                const FunctionKey& caller, const FunctionKey& callee, const CallTally& call) {
    const CallEffects found = effects_of_call(caller, callee, call);
    Values rest = values_of(call);
    for (const auto& [function, sum] : found.callbacks) {
      add_line_cost(name, stack, function, true, sum.count, sum.values);
      rest -= sum.values;
    }
    if (users_.contains(callee)) return;
    if (allocations_) rest[*allocations_] = found.requests;
    // The interpreter's work for a Python function is that function's own.
    if (is_python_source(caller.object)) {
      count_as_own(costs_of(call));
      return add_line_cost(name, stack, "", false, 0, rest);
    }
    add_line_cost(name, stack, name_as_called(callee), false, static_cast<double>(call.count),
                  rest);
  }

  const Lines& python_lines(std::string_view path) {
    const auto [known, is_new] = python_sources_.try_emplace(path);
    auto& [text, lines] = known->second;
    if (is_new) lines = lines_in(text = read_file_or_nothing(std::string(path)));
    return lines;
  }

  void add_function(const std::string& name, const FunctionKey& key,
                    const FunctionTally& function) {
    uint64_t& called = result_.breakdown.functions[name].called;
    called += function.called;
    for (const auto& [site, costs] : function.sites)
      add_line_cost(name, users_stack_at(key, site), "", false, 0, values_of(costs));
    // All its cost lies at its first line, but an edit may lie anywhere up to its last.
    if (is_python_source(key.object)) {
      Site end = function.sites.begin()->first;
      end.line = end_of_python_function(python_lines(key.object), end.line);
      add_line_cost(name, users_stack_at(key, end), "", false, 0, Values(terms_.size()));
    }
    for (const auto& [at, call] : function.call_sites) {
      // Callgrind takes a jump between the pieces of one function for a call.
      if (at.second != key && value_or_empty(users_, at.second) == name) {
        called -= call.count;
      } else {
        add_call(name, users_stack_at(key, at.first), key, at.second, call);
      }
    }
  }

  [[nodiscard]] bool is_go(const FunctionKey& key) const {
    const ElfFile* file =
        readable_.contains(key.object) ? in_.symbolizer->file(key.object) : nullptr;
    return file != nullptr && is_go_program(*file);
  }

  /// Go moves its goroutines from stack to stack. Callgrind then loses track of which function is
  /// running, and of what a call has cost. Only the addresses and the counts of calls still hold,
  /// so here the runtime's functions stand beside the user's, each with the cost of its addresses.
  void add_by_address(const FunctionKey& key, const FunctionTally& function) {
    Breakdown& breakdown = result_.breakdown;
    breakdown.lacks_call_costs = true;
    const auto stack_at = [&](const Site& site) {
      std::vector<StackFrame> stack = in_.symbolizer->raw_stack_at(key.object, site.address);
      for (StackFrame& frame : stack) {
        // Go's own sources may lie anywhere.
        std::string& file = frame.source.file;
        if (file.starts_with('/') && !file.starts_with(in_.root + "/")) continue;
        if (const std::string& path = users_path(file); !path.empty()) file = path;
      }
      return stack;
    };
    for (const auto& [site, costs] : function.sites) {
      const std::vector<StackFrame> stack = stack_at(site);
      if (stack.empty()) continue;
      add_line_cost(stack.back().function, stack, "", false, 0, values_of(costs));
      producers_.insert(in_.symbolizer->producer_at(key.object, site.address));
      if (!stack.back().source.file.starts_with('/')) count_as_own(costs);
    }
    for (const auto& [at, call] : function.call_sites) {
      const std::vector<StackFrame> stack = stack_at(at.first);
      const std::string_view code = in_.symbolizer->file(key.object)->code_at(at.first.address);
      // A change of stacks ends in `ret` or `jmp *%rbx`, which Callgrind may take for a call.
      if (stack.empty() || code.starts_with('\xc3') || code.starts_with("\xff\xe3")) continue;
      const std::string callee = replace_all(at.second.name, ".abi0", "");
      add_line_cost(stack.back().function, stack, callee, true, static_cast<double>(call.count),
                    Values(terms_.size()));
      breakdown.functions[callee].called += call.count;
    }
  }

  void finish() {
    Breakdown& breakdown = result_.breakdown;
    for (const auto& [name, line_costs] : line_costs_) {
      for (const auto& [key, sum] : line_costs) {
        const auto& [stack, callee, own] = key;
        breakdown.functions[name].line_costs.push_back(
            {stack, callee, own, static_cast<uint64_t>(std::llround(sum.count)),
             rounded(sum.values)});
      }
    }
    for (const std::string_view producer : producers_)
      breakdown.toolchain.compilers.insert(compiler_in(producer));
    breakdown.toolchain.compilers.erase("");
  }

  const BreakdownInput& in_;
  const Tally tally_;
  const AllocatorCalls allocator_;
  const FunctionFilter is_in_own_object_;
  MeasuredCosts result_;
  /// The own objects that the symbolizer can be asked about.
  std::set<std::string, std::less<>> readable_;
  /// For each metric, the tally's column for each term.
  std::vector<std::vector<std::pair<size_t, Term>>> terms_;
  /// That metric's index. The profile has no cost of a call for it, so calls of own code get none.
  std::optional<size_t> allocations_;
  /// The functions that the user wrote, with the name that all their pieces and copies share.
  std::map<FunctionKey, std::string> users_;
  std::map<FunctionKey, CallEffects> entered_;
  std::map<FunctionKey, CallEffects> effects_;
  std::map<std::string, std::map<LineCostKey, CostSum>> line_costs_;
  std::map<std::string, std::string> paths_;
  std::set<std::string_view> producers_;
  /// Each file's text, and the lines that refer to it.
  std::map<std::string_view, std::pair<std::string, Lines>> python_sources_;
};

}  // namespace

std::string LineDigests::of(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = known_.try_emplace(path);
  if (is_new) known->second = digests_of_lines(path);
  return known->second;
}

std::string source_path(std::string_view file, const std::string& root) {
  std::string path = normal_path(std::string(file));
  if (is_file(path)) path = real_path(path);
  return path.starts_with(root + "/") ? path.substr(root.size() + 1) : path;
}

MeasuredCosts measure_costs(const BreakdownInput& input) { return BreakdownBuilder(input).build(); }

}  // namespace samegrind
