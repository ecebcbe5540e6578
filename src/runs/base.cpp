#include "runs/base.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/keys.h"
#include "base/lists.h"
#include "base/phrases.h"
#include "engine/breakdown.h"
#include "engine/libraries.h"
#include "engine/own_code.h"
#include "runs/results/breakdowns.h"
#include "runs/trees/build.h"
#include "runs/trees/source_edits.h"

namespace samegrind {
namespace {

/// Otherwise the base would run the checkout's program, and always agree with it.
void require_programs_inside(const Plan& plan, const std::string& repository) {
  for (const PlannedCase& planned : plan.cases()) {
    const Program& program = *planned.program;
    const Strings named = files_named_by(program);
    const auto is_inside = [&](const std::string& path) {
      return real_path(path).starts_with(repository + "/");
    };
    // An interpreter or a wrapper may be installed anywhere.
    const auto is_code_inside = [&](const std::string& path) {
      return is_inside(path) && is_executable(path);
    };
    if (planned.limits.empty() || program.env.contains(python_project_variable) ||
        is_machine(owner_of({.object = program.executable})) || is_inside(program.executable) ||
        std::ranges::any_of(named, is_code_inside))
      continue;
    throw input_error(
        fmt::format("--against: {} lies outside the repository, so the base cannot have one of its "
                    "own; build it inside, or use --baseline",
                    program.executable));
  }
}

bool is_header(const std::string& path) { return has_extension(path, ".h .hh .hpp .hxx .inc"); }

/// Whether any build notices an edit of this file, or need not. A makefile may lack a header.
bool is_safe_to_build_upon(const std::string& path, const Suite& suite) {
  const auto tracks_headers = [](const BuildCommand& command) {
    return is_among(file_name(command.words.at(0)), {"cmake", "meson", "ninja"});
  };
  return has_extension(path, ".c .cc .cpp .cxx .rs .go .py .md .rst") ||
         (is_header(path) &&
          std::ranges::any_of(suite.build.value_or(std::vector<BuildCommand>()), tracks_headers));
}

/// Not that of `main`, which only leads to a case.
Strings sources_with_costs(const Breakdown& breakdown) {
  std::set<std::string> names;
  for (const auto& [name, function] : breakdown.functions) {
    for (const LineCost& line : function.line_costs) {
      for (const StackFrame& frame : line.stack) {
        if (!line.own && line.costs.at(0) != 0 && breakdown.sources.contains(frame.source.file))
          names.insert(frame.source.file);
      }
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace

Base::Base(const Suite& suite, const std::string& ref, Variables defines, Executor& executor,
           Listener listener)
    : repository_(repository_around(suite.folder).value_or("")),
      defines_(std::move(defines)),
      executor_(executor),
      listener_(std::move(listener)),
      workload_(suite, repository_) {
  if (suite.path.empty())
    throw input_error(
        "--against needs a suite, whose `build` says how to build the base; `samegrind init -- "
        "CMD` writes one");
  if (!suite.build)
    throw input_error(fmt::format(
        "--against needs to know how to build the base; add a line such as `build: [make]` to {}",
        suite.path));
  if (repository_.empty())
    throw input_error(
        fmt::format("--against needs a git repository, and {} lies in none", suite.path));
  commit_ = resolve_commit(executor_, repository_, ref);
  baseline_.name =
      commit_.starts_with(ref) ? commit_.substr(0, 10) : fmt::format("{} ({:.10})", ref, commit_);
  baseline_.is_built_here = true;
  checkout_ = unedited_commit(executor_, repository_);
  // Files that git does not track may make its samples differ, and they would replace the base's.
  if (checkout_ == commit_) checkout_.clear();
}

void Base::build_checkout(const Suite& suite) {
  listener_.progress({"building the checkout"});
  fresh_tree_ = samegrind::build_checkout(suite, repository_, executor_, baseline_.notes);
}

void Base::prepare(const Plan& plan, const Selection& selection, const Profiler& profiler) {
  const auto is_judged = [](const PlannedCase& planned) {
    return !planned.limits.empty() && planned.subject->can_run();
  };
  if (plan.runs_of_shard() == 0 || std::ranges::none_of(plan.cases(), is_judged)) return;
  require_programs_inside(plan, repository_);
  SideContext& context =
      context_.emplace(SideContext{plan, profiler, executor_, listener_, defines_});
  if (fresh_tree_)
    baseline_.fresh_build =
        &fresh_build_.emplace(context, "fresh build", "", std::move(fresh_tree_)).baseline();

  listener_.progress({"building the base " + baseline_.name});
  auto tree = std::make_unique<Tree>(executor_, repository_, commit_);
  sort_edits(*tree);
  baseline_.edits_workload = !edited_workload_.empty();
  baseline_.edits_code = !edited_code_.empty();
  if (baseline_.edits_workload && baseline_.edits_code) context.all = &selection;
  if (const std::optional<Finding> failure = build(std::move(tree))) {
    for (const PlannedCase& planned : plan.cases())
      baseline_.cases[planned.program->name].failure = failure;
    return;
  }
  const Baseline& own = base_.value().baseline();
  std::tie(baseline_.cases, baseline_.listed) = std::tie(own.cases, own.listed);
  append(baseline_.notes, own.notes);
  if (baseline_.edits_workload)
    baseline_.notes.push_back(note(fmt::format(
        "the change edits {}the workload: {}{}", baseline_.edits_code ? "" : "only ",
        plan.suite().without_secrets(list_of(edited_workload_, 3)),
        workload_.is_guessed() ? " (a guess; the suite's `workload` can say otherwise)" : "")));
}

void Base::sort_edits(const Tree& tree) {
  const bool keeps_tests_apart = context_.value().plan.suite().workload != Strings();
  SourceEdits& edits = baseline_.edits.emplace();
  const Strings names = tree.edited_files(executor_);
  const auto is_on_both_sides = [&](const std::string& name) {
    return is_file(join_path(tree.path(), name)) && is_file(join_path(repository_, name));
  };
  Strings added_or_removed = names;
  std::erase_if(added_or_removed, [&](const std::string& name) {
    return !workload_.has(name) || is_on_both_sides(name);
  });
  for (const std::string& name : names) {
    const std::string before = join_path(tree.path(), name);
    const std::string after = join_path(repository_, name);
    EditedParts parts{!workload_.has(name), workload_.has(name)};
    if (keeps_tests_apart && is_on_both_sides(name) && is_build_file(name)) {
      parts =
          edited_build_parts(read_file(before), read_file(after), added_or_removed, parts.tests);
    } else if (keeps_tests_apart && is_on_both_sides(name) && parts.code &&
               has_extension(name, ".rs .cc .cpp .cxx .h .hpp")) {
      parts = edited_parts(read_file(before), read_file(after));
    }
    if (parts.code && parts.tests) divided_[name] = parts;
    if (parts.code) edited_code_.push_back(name);
    if (parts.tests) edited_workload_.push_back(name);
    const auto code_in = [&](const std::string& path) {
      const std::string text = is_file(path) ? read_file(path) : "";
      return keeps_tests_apart ? with_tests_of(text, "") : text;
    };
    if (parts.code && is_source_file(name)) add_edits(name, code_in(before), code_in(after), edits);
  }
  if (edits.definitions.empty()) return;
  for (const std::string& name : Tree(repository_).tracked_files(executor_)) {
    const std::string path = join_path(repository_, name);
    if (is_source_file(name) && is_file(path)) add_uses(name, read_file(path), edits);
  }
}

std::optional<Finding> Base::build(std::unique_ptr<Tree> tree) {
  const SideContext& context = context_.value();
  const Suite& present = context.plan.suite();
  if (tree->path().size() != repository_.size())
    listener_.remark(
        "no folder with a path as short as the checkout's can be made, so the base may differ by a "
        "few instructions");
  Strings borrowed;
  auto failure = build_in(tree->roots(), present, suite_in(*tree, context), executor_, borrowed);
  if (!failure) {
    base_.emplace(context, "base", baseline_.name, std::move(tree), borrowed);
    return std::nullopt;
  }
  if (const Strings& missing = tree->missing_submodules(); !missing.empty())
    failure->last_words.push_back("Submodules that are not checked out here: " + list_of(missing));
  return Finding{
      .message = fmt::format("The base {} does not build: {}.", baseline_.name, failure->what),
      .details = failure->last_words,
      .advice =
          "`build` must work in a fresh checkout. If it is the base that is broken, choose "
          "another, or give --check regression=warn."};
}

Side* Base::mixture(bool takes_code) {
  Mixture& mixed = takes_code ? new_code_ : new_workload_;
  if (mixed.side || !mixed.failure.empty()) return mixed.side ? &*mixed.side : nullptr;
  const std::string title =
      takes_code ? "base's workload on the new code" : "new workload on the base's code";
  listener_.progress({"building the " + title});
  const SideContext& context = context_.value();
  const Suite& present = context.plan.suite();
  const Tree& base = base_.value().tree();
  const Strings& taken = takes_code ? edited_code_ : edited_workload_;
  const auto is_safe = [&](const std::string& name) {
    return is_safe_to_build_upon(name, present);
  };
  auto tree = std::ranges::all_of(taken, is_safe)
                  ? std::make_unique<Tree>(&base)
                  : std::make_unique<Tree>(executor_, repository_, commit_);
  for (const std::string& name : taken) {
    const EditedParts* parts = find_value(divided_, name);
    parts == nullptr ? tree->take(name)
                     : tree->take(name, takes_code ? parts->new_code : parts->new_tests);
  }
  Strings borrowed;
  const auto build = [&] {
    return build_in(tree->roots(), present, suite_in(*tree, context), executor_, borrowed);
  };
  std::optional<BuildFailure> failure = build();
  // The line of a build file that names a new test may name new code too.
  Strings added = edited_code_;
  std::erase_if(
      added, [&](const std::string& name) { return path_exists(join_path(tree->path(), name)); });
  if (failure && !takes_code && !added.empty()) {
    for (const std::string& name : added) tree->take(name);
    failure = build();
  }
  if (!failure) {
    Side& side = mixed.side.emplace(context, title, baseline_.name, std::move(tree));
    if (checkouts_store_ != nullptr) side.share_with(*checkouts_store_);
    return &side;
  }
  mixed.failure = fmt::format("the {} does not build: {}", title, failure->what);
  return nullptr;
}

CellKey Base::cell_of(const PlannedRun& run) const {
  const Plan& plan = context_.value().plan;
  return {plan.cases()[run.subject].subject->key(), plan.settings()[run.setting].name};
}

bool Base::may_have_same_code(const PlannedRun& run) {
  if (!base_) return false;
  // Then the base's workload on the new code has it, for each test that is not edited.
  return (baseline_.edits_workload && baseline_.edits_code) ||
         has_same_bytes(*context_.value().plan.cases()[run.subject].program);
}

bool Base::has_same_bytes(const Program& program) {
  const auto is_same = [&](const std::string& path) {
    const auto [known, is_new] = with_same_bytes_.try_emplace(path, true);
    const auto bytes_in = [](const std::string& file, const std::string& root) {
      const std::optional<Digest> loaded = loaded_digest(file, root);
      return loaded || !is_file(file) ? loaded : digest_of_file(file);
    };
    const Tree& tree = base_.value().tree();
    if (is_new && is_within(path, repository_))
      known->second =
          bytes_in(path, repository_) == bytes_in(tree.roots().moved(path), tree.path());
    return known->second;
  };
  return is_same(program.executable) && std::ranges::all_of(program.own, is_same);
}

void Base::share_with(Store& checkout) {
  checkouts_store_ = &checkout;
  if (base_) base_->share_with(checkout);
}

bool Base::measure(const std::vector<PlannedRun>& runs) {
  if (!base_) return true;
  std::set<CellKey> cells;
  for (const PlannedRun& run : runs) cells.insert(cell_of(run));
  return (!fresh_build_ || fresh_build_->measure(cells)) && compare(cells);
}

bool Base::compare(const std::set<CellKey>& cells) {
  Side& base = base_.value();
  if (!base.measure(cells)) return false;
  const auto is_workload = [&](const std::string& name) { return workload_.has(name); };
  std::set<CellKey> open;
  for (const CellKey& cell : cells) {
    const CaseBaseline* own = find_value(base.baseline().cases, cell.first);
    if (own == nullptr) continue;
    CaseBaseline& earlier = baseline_.cases[cell.first];
    earlier.failure = own->failure;
    if (own->cells.empty()) earlier.cells.clear();
    if (base.totals(cell) == nullptr) continue;
    earlier.cells[cell.second] = *base.totals(cell);
    // A benchmark in one file has no other code to judge.
    const std::optional<Strings> code =
        baseline_.edits_workload ? files_used(cell, false) : Strings();
    if (!code || !std::ranges::all_of(*code, is_workload) ||
        (baseline_.edits_workload && has_other_code(cell.first)))
      open.insert(cell);
  }
  const auto way_of = [&](const CellKey& cell) -> SameWorkload& {
    return baseline_.cases[cell.first].same_workload[cell.second];
  };
  for (const CellKey& cell : open) way_of(cell).way = SameWorkload::Way::nothing_to_judge;
  if (open.empty() || !baseline_.edits_code) return true;
  if (!compare_on_bases_workload(open)) return false;

  Side* other = open.empty() ? nullptr : mixture(false);
  if (other != nullptr && !other->measure(open)) return false;
  for (const CellKey& cell : open) {
    const std::optional<Strings> used = files_used(cell, true);
    const auto is_edited = [&](const std::string& name) {
      return is_among(name, edited_workload_);
    };
    // Constants, tables and a build's rules reach code that has none of their lines.
    const auto has_hidden_reach = [&](const std::string& name) {
      const std::string text = read_file_or_nothing(join_path(base.tree().path(), name));
      return is_header(name) || is_build_file(name) ||
             (is_source_file(name) && !text.empty() && !contains_any(text, {") {", "){", ")\n{"}));
    };
    const auto is_compiled_alike = [&](const std::string& key) {
      const Program& program = program_of(key);
      return is_within(program.executable, repository_) && is_compiled(program.executable) &&
             has_same_bytes(program);
    };
    if (other != nullptr && other->totals(cell) != nullptr) {
      baseline_.cases[cell.first].cells[cell.second] = *other->totals(cell);
      way_of(cell).way = SameWorkload::Way::checkouts;
    } else if (used && std::ranges::none_of(*used, is_edited) &&
               (std::ranges::none_of(edited_workload_, has_hidden_reach) ||
                is_compiled_alike(cell.first))) {
      baseline_.cases[cell.first].same_workload.erase(cell.second);
    } else {
      way_of(cell) = {
          .way = SameWorkload::Way::impossible,
          .reasons = {new_code_.side ? "it does not pass with the base's workload on the new code"
                                     : new_code_.failure,
                      new_workload_.side
                          ? "it does not pass with the new workload on the base's code"
                          : new_workload_.failure}};
    }
  }
  return true;
}

const Program& Base::program_of(const std::string& key) const {
  const auto key_of = [](const PlannedCase& each) { return each.subject->key(); };
  return *std::ranges::find(context_.value().plan.cases(), key, key_of)->program;
}

bool Base::has_other_code(const std::string& key) {
  const auto [known, is_new] = with_other_code_.try_emplace(program_of(key).executable);
  if (!is_new) return known->second;
  const auto is_other = [&](std::string_view file) {
    const std::string path = source_path(file, repository_);
    return !path.starts_with('/') && is_file(join_path(repository_, path)) && !workload_.has(path);
  };
  return known->second = std::ranges::any_of(executor_.symbolizer()
                                                 .lines_with_code(known->first, is_other)
                                                 .value_or(Symbolizer::LinesByFile()),
                                             [](const auto& file) { return !file.second.empty(); });
}

/// Takes those cells out that it can be done for.
bool Base::compare_on_bases_workload(std::set<CellKey>& open) {
  Side* mixed = mixture(true);
  if (mixed == nullptr) return true;
  Side& base = base_.value();
  if (!mixed->measure(open)) return false;
  // First the side that could do without the pins gets them, then one that bears them alone loses
  // them.
  for (const auto& [had, wanted] :
       {std::pair(Sampling::repeats, Sampling::pinned), {Sampling::pinned, Sampling::unpinned}}) {
    for (const auto& [side, other] : {std::pair(&base, mixed), {mixed, &base}}) {
      std::set<CellKey> unlike = open;
      std::erase_if(unlike, [other = other, wanted = wanted](const CellKey& cell) {
        return other->totals(cell) == nullptr || other->totals(cell)->sampling != wanted;
      });
      if (!side->settle_again(unlike, had, wanted)) return false;
    }
  }
  std::vector<ComparedCell> compared;
  std::erase_if(open, [&](const CellKey& cell) {
    if (mixed->totals(cell) == nullptr) return false;
    CaseBaseline& earlier = baseline_.cases[cell.first];
    earlier.cells[cell.second] = *base.totals(cell);
    SameWorkload& same =
        earlier.same_workload[cell.second] = {SameWorkload::Way::bases, *mixed->totals(cell)};
    compared.push_back(
        {base.place_of(cell), base.totals(cell), mixed->place_of(cell), &same.new_code});
    return true;
  });
  return try_other_layouts(std::move(compared));
}

std::optional<Strings> Base::files_used(const CellKey& cell, bool with_inputs) const {
  const Side& base = base_.value();
  const std::string root = base.tree().path() + "/";
  const Sample& run = *base.repeats_of(cell).at(0);
  Strings names;
  for (const MeasuredCost& cost : run.costs)
    names += sources_with_costs(stored_breakdown(run.root, cost.breakdown).value_or(Breakdown{}));
  const auto programs = std::ranges::count_if(
      run.inputs->objects, [&](const auto& file) { return file.first.starts_with(root); });
  // Of several objects, the sources may tell of only one.
  if (programs > 0 && (names.empty() || (programs > 1 && !with_inputs))) return std::nullopt;
  // An interpreter's code is among its inputs.
  for (const FileDigests* files : {&run.inputs->others, &run.inputs->opened}) {
    for (const auto& [path, state] : *files) {
      if ((with_inputs || programs == 0) && path.starts_with(root) && is_file(path))
        names.push_back(path.substr(root.size()));
    }
  }
  return names;
}

bool Base::settle_again(const std::vector<SampledCell*>& cells, Sampling had, Sampling wanted) {
  for (std::optional<Side>* side : {&base_, &new_workload_.side, &fresh_build_}) {
    std::set<CellKey> own;
    for (const SampledCell* sampled : *side ? cells : std::vector<SampledCell*>()) {
      const CellKey cell = cell_of(sampled->first);
      const SameWorkload* same = baseline_.same_workload(cell.first, cell.second);
      const bool is_mixed = same != nullptr && same->way == SameWorkload::Way::checkouts;
      if (side == &fresh_build_ || (side == &base_ ? same == nullptr : is_mixed)) own.insert(cell);
    }
    if (own.empty()) continue;
    if (!side->value().settle_again(own, had, wanted)) return false;
    for (const CellKey& cell : side != &fresh_build_ ? own : std::set<CellKey>()) {
      if (const CellTotals* totals = side->value().totals(cell))
        baseline_.cases[cell.first].cells[cell.second] = *totals;
    }
  }
  return true;
}

bool Base::settle_both_sides(Measurer& checkout, const std::vector<SampledCell*>& cells) {
  std::vector<SampledCell*> some = cells;
  std::erase_if(some, [&](const SampledCell* cell) {
    return !checkout.has_tracer() || !cell->needs_further_runs();
  });
  if (!settle_again(some, Sampling::repeats, Sampling::pinned)) return false;
  for (SampledCell* cell : cells)
    cell->hold_against(
        baseline_.totals(cell->repeats[0]->key_of_case(), cell->repeats[0]->setting));
  if (!settle_totals(checkout, cells)) return false;
  // The pins may break the checkout, though the base bears them.
  some = cells;
  std::erase_if(some,
                [](const SampledCell* cell) { return cell->totals.sampling == Sampling::pinned; });
  if (!settle_again(some, Sampling::pinned, Sampling::unpinned)) return false;

  std::vector<ComparedCell> compared;
  for (SampledCell* sampled : base_ ? cells : std::vector<SampledCell*>()) {
    const CellKey cell = cell_of(sampled->first);
    const SameWorkload* same = baseline_.same_workload(cell.first, cell.second);
    const CellTotals* before = baseline_.totals(cell.first, cell.second);
    if (before == nullptr || (same != nullptr && same->way != SameWorkload::Way::checkouts))
      continue;
    compared.push_back({(same != nullptr ? new_workload_.side : base_).value().place_of(cell),
                        before,
                        {&checkout, sampled->first},
                        &sampled->totals});
  }
  return try_other_layouts(std::move(compared));
}

std::optional<std::vector<Base::Vanished>> Base::measure_vanished(
    const std::function<bool(size_t)>& has_totals) {
  std::vector<Vanished> vanished;
  if (!base_ || context_.value().all == nullptr) return vanished;
  const Plan& plan = context_.value().plan;
  std::map<std::string, size_t> indexes;
  for (size_t i = 0; i < plan.cases().size(); ++i) indexes[plan.cases()[i].subject->key()] = i;
  std::set<CellKey> cells;
  for (const PlannedCase& planned : base_->plan().cases()) {
    const size_t* index = find_value(indexes, planned.subject->key());
    const size_t first = index != nullptr ? plan.run(plan.first_run_of(*index)).setting : 0;
    // The first shard takes what is in no shard, and `auto` has no run to choose its settings by.
    size_t count = index != nullptr        ? plan.cells_of(*index)
                   : plan.first_run() == 0 ? plan.settings().size()
                                           : 0;
    if (plan.expanded().settings_were_chosen) count = std::min<size_t>(count, 1);
    if (count == 0 || planned.limits.empty() || (index != nullptr && has_totals(*index))) continue;
    for (size_t i = first; i < first + count; ++i)
      cells.emplace(planned.subject->key(), plan.settings()[i].name);
    vanished.push_back({&planned});
  }
  if (!base_->measure(cells)) return std::nullopt;
  std::erase_if(cells, [&](const CellKey& cell) { return base_->totals(cell) == nullptr; });
  std::set<CellKey> open = cells;
  if (!open.empty() && !compare_on_bases_workload(open)) return std::nullopt;
  std::erase_if(vanished, [&](Vanished& one) {
    bool ran_in_base = false;
    for (const Setting& setting : plan.settings()) {
      const CellKey cell(one.planned->subject->key(), setting.name);
      if (!cells.contains(cell)) continue;
      ran_in_base = true;
      for (const Sample* run :
           open.contains(cell) ? Samples() : new_code_.side.value().repeats_of(cell))
        one.runs.push_back(run);
    }
    return !ran_in_base;
  });
  return vanished;
}

void Base::finish() {
  if (base_ && !base_->finish())
    listener_.remark("the base is not cached, since the cache's folder cannot be written");
}

}  // namespace samegrind
