#include "judge/difference/edited_sources.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <set>

#include "base/edits.h"
#include "base/keys.h"

namespace samegrind {

namespace {

Lines line_digests(std::string_view digests) {
  Lines lines;
  for (size_t at = 0; at < digests.size(); at += line_digest_size)
    lines.push_back(digests.substr(at, line_digest_size));
  return lines;
}

}  // namespace

EditedSources::EditedSources(const Breakdown& before, const Breakdown& after) {
  // Results that were made without the sources say nothing of edits.
  if (before.sources.empty()) return;
  for (const auto& [path, digests] : after.sources) {
    const std::string earlier = value_or_empty(before.sources, path);
    if (earlier == digests || digests.empty()) continue;
    File& file = files_[path];
    const std::vector<EditedLine> edits =
        edits_between(line_digests(earlier), line_digests(digests));
    uint64_t line = 1;
    for (size_t i = 0; i < edits.size();) {
      if (edits[i].mark == ' ') {
        file.present.push_back(line++);
        ++i;
        continue;
      }
      uint64_t removed = 0;
      uint64_t added = 0;
      for (; i < edits.size() && edits[i].mark != ' '; ++i)
        ++(edits[i].mark == '-' ? removed : added);
      // Where lines were only removed, the next one stands for them.
      const uint64_t length = std::max<uint64_t>(added, 1);
      for (uint64_t k = 0; k < removed; ++k) file.present.push_back(line + std::min(k, length - 1));
      for (uint64_t k = 0; k < length; ++k) file.edits[line + k] = line;
      line += added;
    }
  }
}

SourceLine EditedSources::now(const SourceLine& earlier) const {
  const File* file = find_value(files_, earlier.file);
  if (file == nullptr || earlier.line == 0 || earlier.line > file->present.size()) return earlier;
  return {earlier.file, file->present[earlier.line - 1]};
}

std::optional<uint64_t> EditedSources::edit_around(const SourceLine& present) const {
  const File* file = find_value(files_, present.file);
  const uint64_t* first = file != nullptr ? find_value(file->edits, present.line) : nullptr;
  return first != nullptr ? std::optional(*first) : std::nullopt;
}

StackFrame EditedSources::frame_of(const std::string& host, const CostItem& item,
                                   bool is_after) const {
  std::vector<StackFrame> stack = item.stack;
  for (StackFrame& frame : stack) {
    if (!is_after) frame.source = now(frame.source);
    if (edit_around(frame.source)) return frame;
  }
  return stack.empty() ? StackFrame{host} : stack.front();
}

std::optional<StackFrame> EditedSources::edit_in(const CostGraph& graph,
                                                 const StackFrame& place) const {
  const auto distance = [&](const StackFrame& frame) {
    return std::pair(frame.source.file != place.source.file,
                     magnitude(Amount{frame.source.line} - place.source.line));
  };
  std::optional<StackFrame> nearest;
  for (const CostItem& item : graph.node(place.function).items) {
    const StackFrame frame = frame_of(place.function, item, true);
    if (edit_around(frame.source) && (!nearest || distance(frame) < distance(*nearest)))
      nearest = frame;
  }
  return nearest;
}

std::optional<StackFrame> EditedSources::edit_leading_to(const CostGraph& graph,
                                                         const StackFrame& place) const {
  if (files_.empty()) return std::nullopt;
  // By callee, the most expensive call first.
  std::map<std::string,
           std::multimap<double, std::pair<const std::string*, const CostItem*>, std::greater<>>>
      calls;
  for (const auto& [name, node] : graph.functions()) {
    for (const CostItem& item : node.items) {
      if (item.own) calls[item.callee].emplace(item.cost, std::pair(&name, &item));
    }
  }
  std::deque<StackFrame> waiting = {place};
  for (std::set<std::string> seen = {place.function}; !waiting.empty(); waiting.pop_front()) {
    if (std::optional<StackFrame> edit = edit_in(graph, waiting.front())) return edit;
    for (const auto& [cost, call] : calls[waiting.front().function]) {
      const auto& [caller, item] = call;
      if (seen.insert(*caller).second)
        waiting.push_back({*caller, frame_of(*caller, *item, true).source});
    }
  }
  return std::nullopt;
}

}  // namespace samegrind
