#include "hunt/flow.h"

#include "base/keys.h"

namespace samegrind {
namespace {

/// One instruction in one run.
struct Passage {
  Passage(const Flow& flow, const FunctionKey& function, const Site& site) {
    const FunctionTally* tally = find_value(flow.tally.functions, function);
    const Costs* costs = tally != nullptr ? find_value(tally->sites, site) : nullptr;
    if (costs != nullptr) executed = (*costs)[0];
    const auto* branches = find_value(flow.branches, function);
    if (const Flow::Branch* found = branches != nullptr ? find_value(*branches, site) : nullptr)
      branch = *found;
    for (const auto& [target, count] : branch.taken) taken += count;
  }

  uint64_t executed = 0;
  uint64_t taken = 0;
  Flow::Branch branch;
};

std::optional<Parting::Certainty> certainty_of(const Passage& a, const Passage& b) {
  if (a.executed == b.executed) {
    return a.branch.taken == b.branch.taken ? std::nullopt
                                            : std::optional(Parting::Certainty::branch);
  }
  const bool conditional = a.branch.conditional || b.branch.conditional;
  const bool left_alike = (a.taken == b.taken && a.taken != 0) ||
                          (a.executed - a.taken == b.executed - b.taken && a.executed != a.taken);
  return conditional && left_alike ? Parting::Certainty::loop : Parting::Certainty::count;
}

}  // namespace

Flow::Flow(std::vector<Profile> profiles, const Judged& judged) : profiles_(std::move(profiles)) {
  if (profiles_.empty()) return;
  tally = tally_of(profiles_, TallyEvents::instructions,
                   [&](std::string_view object) { return judged.has_sites(object); });
  for (const Profile& profile : profiles_) {
    for (const Part& part : profile.parts) {
      for (const Block& block : part.blocks) add(profile, part, block, judged);
    }
  }
}

void Flow::add(const Profile& profile, const Part& part, const Block& block, const Judged& judged) {
  const FunctionKey function = key_of(profile, block.function);
  for (size_t i = block.first_record; i < block.end_record; ++i) {
    const Record& record = part.records[i];
    if (record.kind == Record::Kind::self) continue;
    const Target& target = part.targets[record.target];
    const Site site = site_of(profile, record.place);
    if (record.kind == Record::Kind::call) {
      const FunctionKey callee = key_of(profile, target.function);
      CallCost& cost = calls[{function, site, callee}];
      cost = {cost.count + target.count, cost.inclusive + part.costs_of(i)[0]};
      if (callee != function) called_[callee] += target.count;
    } else if (judged.counts(function) && target.count != 0) {
      Branch& branch = branches[function][site];
      branch.conditional = record.kind == Record::Kind::conditional_jump;
      branch.taken[target.position.address] += target.count;
    }
  }
}

uint64_t Flow::times_called(const FunctionKey& function) const {
  const uint64_t* count = find_value(called_, function);
  return count != nullptr ? *count : 0;
}

uint64_t Flow::instructions(const FunctionKey& function) const {
  const FunctionTally* found = find_value(tally.functions, function);
  return found != nullptr ? found->self[0] : 0;
}

const CallSite* Flow::main_caller(const FunctionKey& function) const {
  const CallSite* best = nullptr;
  uint64_t most = 0;
  for (const auto& [call, cost] : calls) {
    if (call.callee != function || call.caller == function || cost.count <= most) continue;
    best = &call;
    most = cost.count;
  }
  return best;
}

std::optional<Parting> parting_of(const FunctionKey& function, const Flow& before,
                                  const Flow& after) {
  const FunctionTally absent;
  const auto tally_in = [&](const Flow& flow) -> const FunctionTally& {
    const FunctionTally* found = find_value(flow.tally.functions, function);
    return found != nullptr ? *found : absent;
  };
  const FunctionTally& a = tally_in(before);
  const FunctionTally& b = tally_in(after);
  if (a.sites == b.sites) return std::nullopt;
  std::optional<Parting> best;
  for (const Site& site : keys_of_both(a.sites, b.sites)) {
    const auto certainty = certainty_of({before, function, site}, {after, function, site});
    if (certainty && (!best || *certainty > best->certainty)) best = {site, *certainty};
  }
  return best;
}

}  // namespace samegrind
