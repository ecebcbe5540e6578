#include "judge/difference/edited_sources.h"

#include <algorithm>
#include <functional>
#include <set>

#include "base/edits.h"
#include "base/keys.h"
#include "engine/own_code.h"

namespace samegrind {

namespace {

Lines line_digests(std::string_view digests) {
  Lines lines;
  for (size_t at = 0; at < digests.size(); at += line_digest_size)
    lines.push_back(digests.substr(at, line_digest_size));
  return lines;
}

using LinesByFile = std::map<std::string, std::set<uint64_t>>;

LinesByFile lines_that_ran(const Breakdown& breakdown) {
  LinesByFile files;
  for (const auto& [name, function] : breakdown.functions) {
    for (const LineCost& cost : function.line_costs) {
      for (const StackFrame& frame : cost.stack) files[frame.source.file].insert(frame.source.line);
    }
  }
  return files;
}

/// The earlier path of each file that lies elsewhere now, as all do if the baseline was made in
/// another folder. It is the one that is gone and whose end is most like the present path's.
std::map<std::string, std::string> moved_files(const LinesByFile& earlier,
                                               const LinesByFile& present) {
  std::map<std::string, std::string> moved;
  for (const auto& [path, lines] : present) {
    ptrdiff_t longest = 0;
    for (const auto& [old, old_lines] : earlier) {
      if (earlier.contains(path) || present.contains(old) || file_name(old) != file_name(path))
        continue;
      const ptrdiff_t common =
          std::mismatch(path.rbegin(), path.rend(), old.rbegin(), old.rend()).first - path.rbegin();
      if (common > longest) moved[path] = old;
      longest = std::max(longest, common);
    }
  }
  return moved;
}

}  // namespace

EditedSources::EditedSources(const Breakdown& before, const Breakdown& after,
                             const SourceEdits* known)
    : edits_(known) {
  LinesByFile ran_before = lines_that_ran(before);
  LinesByFile ran_now = lines_that_ran(after);
  const std::map<std::string, std::string> earlier_paths = moved_files(ran_before, ran_now);
  for (const auto& [present, earlier] : earlier_paths) present_paths_[earlier] = present;
  // Results that were made without the sources say nothing of edits.
  if (before.sources.empty()) return;
  for (const auto& [name, function] : after.functions) {
    const OwnFunction* earlier = find_value(before.functions, name);
    if (earlier != nullptr && earlier->code_size != 0 && function.code_size != 0 &&
        earlier->code_size != function.code_size)
      code_sizes_[name] = {earlier->code_size, function.code_size};
  }
  for (const auto& [path, digests] : after.sources) {
    const std::string& earlier_path = earlier_paths.contains(path) ? earlier_paths.at(path) : path;
    const std::string earlier = value_or_empty(before.sources, earlier_path);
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
      // Lines that ran are paired in their order, so that a comment or a declaration shifts none.
      const std::set<uint64_t>& ran = ran_now[path];
      std::vector<uint64_t> places(ran.lower_bound(line), ran.lower_bound(line + length));
      if (places.empty()) places = {line};
      for (size_t paired = 0; removed > 0; --removed) {
        file.present.push_back(places[std::min(paired, places.size() - 1)]);
        paired += ran_before[earlier_path].count(file.present.size());
      }
      for (uint64_t k = 0; k < length; ++k) file.edits[line + k] = line;
      line += added;
    }
  }
}

SourceLine EditedSources::now(const SourceLine& earlier) const {
  const std::string* moved = find_value(present_paths_, earlier.file);
  const std::string& path = moved != nullptr ? *moved : earlier.file;
  const File* file = find_value(files_, path);
  if (file == nullptr || earlier.line == 0 || earlier.line > file->present.size())
    return {path, earlier.line};
  return {path, file->present[earlier.line - 1]};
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

std::optional<StackFrame> EditedSources::edit_behind(const CostGraph& graph,
                                                     const StackFrame& place) const {
  if (edits_ == nullptr) return edit_in(graph, place);
  if (const StackFrame* edit = find_value(edits_->uses, place.source)) return *edit;
  if (std::optional<StackFrame> edit = edit_in(graph, place)) return edit;
  // A line that names a constant need not have code, so all between those that ran are looked at.
  std::map<std::pair<std::string, std::string>, std::set<uint64_t>> bodies;
  for (const CostItem& item : graph.node(place.function).items) {
    for (const StackFrame& frame : item.stack)
      bodies[{frame.function, frame.source.file}].insert(frame.source.line);
  }
  for (const auto& [body, lines] : bodies) {
    for (SourceLine at{body.second, *lines.begin()}; at.line <= *lines.rbegin(); ++at.line) {
      if (edit_around(at)) return StackFrame{body.first, at};
      if (const StackFrame* edit = find_value(edits_->uses, at)) return *edit;
    }
  }
  return std::nullopt;
}

void EditedSources::lead_to_edit(const CostGraph& graph, GrownLine& grown) const {
  if (edit_around(grown.place.source)) return;
  const StackFrame place{grown.place.host(), grown.place.source};
  const std::optional<StackFrame> edit = edit_behind(graph, place);
  // A Python function has all its cost at its first line.
  if (edit && edit->function == place.function && is_python_source(place.source.file)) {
    grown.place.source = edit->source;
    return;
  }
  if (!edit) grown.code_size = value_or_empty(code_sizes_, place.function);
  // Other machine code is a better reason than an edit that has merely run before it.
  grown.edit = edit_leading_to(graph, place, !grown.code_size.changed());
}

std::optional<StackFrame> EditedSources::edit_leading_to(const CostGraph& graph,
                                                         const StackFrame& place,
                                                         bool asks_callees) const {
  if (files_.empty() && (edits_ == nullptr || edits_->uses.empty())) return std::nullopt;
  // By callee, the most expensive call first.
  std::map<std::string,
           std::multimap<double, std::pair<const std::string*, const CostItem*>, std::greater<>>>
      calls;
  for (const auto& [name, node] : graph.functions()) {
    for (const CostItem& item : node.items) {
      if (item.own) calls[item.callee].emplace(item.cost, std::pair(&name, &item));
    }
  }
  std::vector<StackFrame> found = {place};
  std::set<std::string> seen = {place.function};
  for (size_t i = 0; i < found.size(); ++i) {
    if (std::optional<StackFrame> edit = edit_behind(graph, found[i])) return edit;
    for (const auto& [cost, call] : calls[found[i].function]) {
      const auto& [caller, item] = call;
      if (seen.insert(*caller).second)
        found.push_back({*caller, frame_of(*caller, *item, true).source});
    }
  }
  // One of them may have got its size, or its data, from a function that it calls.
  for (size_t i = 0; asks_callees && i < found.size(); ++i) {
    for (const CostItem& item : graph.node(found[i].function).items) {
      if (!item.own || !seen.insert(item.callee).second) continue;
      found.push_back({item.callee});
      if (std::optional<StackFrame> edit = edit_behind(graph, found.back())) return edit;
    }
  }
  return std::nullopt;
}

}  // namespace samegrind
