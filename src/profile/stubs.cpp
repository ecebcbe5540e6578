#include "profile/stubs.h"

#include <map>

#include "model/function_names.h"

namespace samegrind {
namespace {

/// A nameless function in no object.
struct StubCandidate {
  uint64_t instructions = 0;
  /// Without the loader's resolver, which lazy binding calls once.
  std::map<std::string_view, Target> callees;
  uint64_t calls = 0;
};

bool is_resolver(const Profile& profile, const FunctionId& id) {
  const std::string& name = profile.names[id.name];
  return name.starts_with("_dl_runtime_resolve") ||
         (is_unnamed(name) && file_name(profile.names[id.object]).starts_with("ld-"));
}

}  // namespace

void bypass_stubs(Profile& profile) {
  // By its address, which is its name; empty for a function that cannot be a stub.
  const auto candidate_name = [&](const FunctionId& id) {
    const std::string& name = profile.names[id.name];
    return profile.names[id.object] == "???" && name.starts_with("0x") ? without_context(name)
                                                                       : std::string_view();
  };
  std::map<std::string_view, StubCandidate> stubs;
  for (const Part& part : profile.parts) {
    for (const Block& block : part.blocks) {
      const std::string_view name = candidate_name(block.function);
      for (size_t i = block.first_record; !name.empty() && i < block.end_record; ++i) {
        StubCandidate& stub = stubs[name];
        const Record& record = part.records[i];
        if (record.kind == Record::Kind::self) stub.instructions += part.costs_of(i)[0];
        if (record.kind != Record::Kind::call) continue;
        const Target& target = part.targets[record.target];
        if (is_resolver(profile, target.function)) continue;
        stub.callees.emplace(without_context(profile.names[target.function.name]), target);
        stub.calls += target.count;
      }
    }
  }
  // A stub is a jump, perhaps after `endbr64`; code that a program generates does more.
  std::erase_if(stubs, [](const auto& entry) {
    constexpr uint64_t of_lazy_binding = 8;
    const StubCandidate& stub = entry.second;
    return stub.callees.size() != 1 || stub.instructions > 2 * stub.calls + of_lazy_binding;
  });
  if (stubs.empty()) return;

  for (Part& part : profile.parts) {
    for (const Block& block : part.blocks) {
      const bool in_stub = stubs.contains(candidate_name(block.function));
      for (size_t i = block.first_record; i < block.end_record; ++i) {
        if (part.records[i].kind != Record::Kind::call) continue;
        Target& target = part.targets[part.records[i].target];
        if (in_stub && !is_resolver(profile, target.function)) {
          target.count = 0;
          std::fill_n(part.costs.data() + i * part.events.size(), part.events.size(), 0);
        } else if (const auto stub = stubs.find(candidate_name(target.function));
                   stub != stubs.end()) {
          const Target& real = stub->second.callees.begin()->second;
          target = {.function = real.function,
                    .through_stub = true,
                    .position = real.position,
                    .count = target.count};
        }
      }
    }
  }
}

}  // namespace samegrind
