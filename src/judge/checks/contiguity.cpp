#include <fmt/format.h>

#include <algorithm>

#include "base/phrases.h"
#include "engine/run_check.h"
#include "judge/checks/checks.h"

namespace samegrind {
namespace {

using Blocks = std::vector<const Block*>;

/// In the order of their first blocks.
std::vector<Blocks> split_functions(const Part& part) {
  Blocks blocks;
  for (const Block& block : part.blocks) blocks.push_back(&block);
  std::ranges::stable_sort(blocks, {}, &Block::identity);
  std::vector<Blocks> splits;
  for (auto first = blocks.begin(); first != blocks.end();) {
    const auto last = std::find_if(first, blocks.end(), [&](const Block* block) {
      return block->identity != (*first)->identity;
    });
    if (last - first > 1) splits.emplace_back(first, last);
    first = last;
  }
  std::ranges::sort(splits, {}, [](const Blocks& split) { return split[0]->header_line; });
  return splits;
}

/// DWARF's word on the place if there is any, otherwise the profile's.
CodePlace origin_of(const Profile& profile, const Block& block, const Place& place,
                    const Locator& locate) {
  std::optional<CodePlace> origin;
  if (locate && place.position.address != 0) {
    origin = locate(profile.names[block.function.object], place.position.address);
  }
  if (origin) return *origin;
  const std::string& file = profile.names[place.file];
  return {file == "???" ? SourceLine{} : SourceLine{file, place.position.line},
          profile.names[place.inlined]};
}

Finding describe_split(const Profile& profile, const Part& part, const Blocks& blocks,
                       const Locator& locate) {
  Finding finding{.check = Check::contiguity,
                  .fault = Fault::profiler,
                  .advice = profiler_advice(profile),
                  .place = {{profile.names[blocks[0]->function.name]}}};
  finding.profile_length = profile.line_count;
  Strings lines;
  for (const Block* block : blocks) {
    finding.profile_lines.push_back(block->header_line);
    lines.push_back(std::to_string(block->header_line));
    const Part* next_part = &part == &profile.parts.back() ? nullptr : &part + 1;
    const Block* next = block != &part.blocks.back() ? block + 1
                        : next_part != nullptr       ? next_part->blocks.data()
                                                     : nullptr;
    finding.profile_ends.push_back(next != nullptr ? next->header_line - 1 : profile.line_count);
  }
  const Block& entry =
      **std::ranges::min_element(blocks, std::less(), [](auto* b) { return b->first.position; });
  finding.place.source = origin_of(profile, entry, entry.first, locate).source;
  const std::string inlined = origin_of(profile, *blocks[0], blocks[0]->last, locate).inlined;
  finding.message = fmt::format("{} is written as {} blocks (profile lines {}){}{}.",
                                finding.place.function, blocks.size(), list_of(lines, 4),
                                inlined.empty() ? "" : "; the first ends inside inlined ", inlined);
  return finding;
}

}  // namespace

Findings check_contiguity(const Profile& profile, const ObjectFilter& is_own,
                          const Locator& locate) {
  Findings findings;
  if (!profile.from_callgrind()) return findings;
  for (const Part& part : profile.parts) {
    for (const Blocks& blocks : split_functions(part)) {
      const bool own = is_own && is_own(profile.names[blocks[0]->function.object]);
      findings.push_back(describe_split(
          profile, part, blocks, own || blocks[0]->first.position.line == 0 ? locate : Locator()));
      findings.back().own = own;
    }
  }
  return findings;
}

}  // namespace samegrind
