#include "symbols/session_pool.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace samegrind {
namespace {

void add(CacheCount& sum, const CacheCount& count) {
  sum.hits += count.hits;
  sum.misses += count.misses;
}

void count_loaded(const CompileUnit& unit, SymbolStatistics& statistics) {
  if (const LineTable* lines = unit.lines.peek()) {
    ++statistics.loaded_units;
    statistics.spans += lines->spans().size();
  }
  size_t functions = 0;
  for (const Lazy<FunctionIndex>& depth : unit.functions) {
    const FunctionIndex* index = depth.peek();
    if (index == nullptr) continue;
    // A deeper search finds again what the one before it found.
    functions = index->functions.size();
    for (const DwarfFunction& function : index->functions) {
      if (const InlineTree* tree = function.tree.peek())
        statistics.inlined_calls += tree->calls.size();
    }
  }
  statistics.functions += functions;
}

}  // namespace

// LeakSanitizer cannot see into the memory of oneTBB's own allocator.
struct SessionPool::Sessions
    : tbb::enumerable_thread_specific<std::unique_ptr<Session>,
                                      std::allocator<std::unique_ptr<Session>>> {};

SessionPool::SessionPool(const Binary& binary, CacheOptions options)
    : binary_(binary), options_(options), sessions_(std::make_unique<Sessions>()) {}

SessionPool::~SessionPool() = default;

Session& SessionPool::local() {
  std::unique_ptr<Session>& session = sessions_->local();
  if (!session) session = std::make_unique<Session>(binary_, options_);
  return *session;
}

void SessionPool::load(std::span<const AddressRange> ranges) {
  const UnitIndex& index = binary_.units();
  std::vector<bool> touched(index.units.size());
  std::vector<const CompileUnit*> missing;
  const Span* last = nullptr;
  for (const AddressRange& range : ranges) {
    if (last != nullptr && last->start <= range.start && range.end <= last->end) continue;
    for (const Span* span = index.spans.first_ending_after(range.start);
         span != index.spans.end() && span->start < range.end; ++span) {
      last = span;
      const CompileUnit& unit = index.units[span->index];
      if (!touched[span->index] && unit.lines.peek() == nullptr) missing.push_back(&unit);
      touched[span->index] = true;
    }
  }
  // Isolated, so that the caller may hold a lock that other tasks want.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(size_t{0}, missing.size(), [&](size_t i) { local().load(*missing[i]); });
  });
}

SymbolStatistics SessionPool::statistics() const {
  SymbolStatistics statistics{.units = binary_.units().units.size(),
                              .symbols = binary_.symbols().functions().size(),
                              .sessions = sessions_->size()};
  for (const CompileUnit& unit : binary_.units().units) count_loaded(unit, statistics);
  for (const std::unique_ptr<Session>& session : *sessions_) {
    for (const auto cache : {&CacheCounts::span, &CacheCounts::stack}) {
      add(statistics.caches.*cache, session->counts().*cache);
    }
  }
  return statistics;
}

}  // namespace samegrind
