#include "profile/stubs.h"

#include <map>

#include "model/function_names.h"

namespace samegrind {
namespace {

/// A nameless function in no object.
struct StubCandidate {
  uint64_t instructions = 0;
  /// Without the loader's resolver, which lazy binding calls once.
  std::map<std::string_view, Destination> callees;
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
    return std::string_view(profile.names[id.object]) == "???" && name.starts_with("0x")
               ? without_context(name)
               : std::string_view();
  };
  std::map<std::string_view, StubCandidate> stubs;
  for (const Part& part : profile.parts) {
    for (const Block& block : part.blocks) {
      const std::string_view name = candidate_name(block.function);
      if (name.empty()) continue;
      StubCandidate& stub = stubs[name];
      for (const Record& record : part.records_of(block)) {
        if (record.kind == Record::Kind::self) stub.instructions += record.costs[0];
        if (record.kind != Record::Kind::call) continue;
        const Target& target = record.target;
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
    for (Destination& destination : part.records.destinations) {
      const auto stub = stubs.find(candidate_name(destination.function));
      if (stub == stubs.end() || destination.is_of_jumps) continue;
      destination = stub->second.callees.begin()->second;
    }
    for (Block& block : part.blocks) {
      if (!stubs.contains(candidate_name(block.function))) continue;
      part.rewrite(block, [&](Record& record) {
        if (record.kind != Record::Kind::call || is_resolver(profile, record.target.function))
          return;
        record.target.count = 0;
        record.costs = {};
      });
    }
  }
}

}  // namespace samegrind
