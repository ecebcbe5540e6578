#include "runs/results/breakdowns.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "base/files.h"
#include "base/gzip.h"
#include "runs/results/codec.h"
#include "runs/results/results_folder.h"

namespace samegrind {
namespace {

constexpr std::string_view breakdown_extension = ".json.gz";
constexpr size_t breakdown_digits = 24;

/// Stored names become paths, and other files in that folder are not ours to remove.
bool is_breakdown_name(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == breakdown_digits &&
         name.substr(breakdown_digits) == breakdown_extension;
}

std::string breakdown_name(std::string_view text) {
  return to_hex(digest_of(text), breakdown_digits).append(breakdown_extension);
}

std::string breakdown_path(const std::string& results, const std::string& name) {
  return join_path(join_path(results, results_file::breakdowns), name);
}

bool has_breakdown(const std::string& results, const std::string& name) {
  return is_breakdown_name(name) && is_file(breakdown_path(results, name));
}

/// Line costs are many, so each is a bare array, with its names as indexes into one list.
codec::Value encode_breakdown(const Breakdown& breakdown) {
  Strings names;
  std::map<std::string_view, size_t> indexes;
  const auto index_of = [&](const std::string& name) {
    const auto [known, is_new] = indexes.try_emplace(name, names.size());
    if (is_new) names.push_back(name);
    return known->second;
  };
  codec::Value functions = codec::Value::array();
  for (const auto& [name, function] : breakdown.functions) {
    codec::Value line_costs = codec::Value::array();
    for (const LineCost& line_cost : function.line_costs) {
      std::vector<uint64_t> frames;
      for (const StackFrame& frame : line_cost.stack)
        frames.insert(frames.end(),
                      {index_of(frame.function), index_of(frame.source.file), frame.source.line});
      line_costs.push_back(
          {frames, index_of(line_cost.callee), line_cost.own, line_cost.count, line_cost.costs});
    }
    functions.push_back(
        {index_of(name), function.called, std::move(line_costs), function.code_size});
  }
  return {{"metrics", breakdown.metrics},
          {"parties", breakdown.parties},
          {"time_parts", breakdown.time_parts},
          {"names", codec::encode(names)},
          {"functions", std::move(functions)},
          {"lacks_call_costs", breakdown.lacks_call_costs},
          {"sources", codec::encode(breakdown.sources)},
          {"toolchain", codec::encode(breakdown.toolchain)}};
}

Breakdown decode_breakdown(const codec::Value& json) {
  Breakdown breakdown;
  Strings names;
  codec::decode(json.at("names"), names);
  codec::decode(json.at("metrics"), breakdown.metrics);
  codec::decode(json.at("sources"), breakdown.sources);
  codec::decode(json.at("toolchain"), breakdown.toolchain);
  breakdown.lacks_call_costs = json.value("lacks_call_costs", false);
  breakdown.time_parts = json.value("time_parts", Metrics());
  json.at("parties").get_to(breakdown.parties);
  const auto name_at = [&](const codec::Value& index) { return names.at(index.get<size_t>()); };
  for (const codec::Value& entry : json.at("functions")) {
    OwnFunction& function = breakdown.functions[name_at(entry.at(0))] = {entry.at(1)};
    if (entry.size() > 3) function.code_size = entry.at(3);
    for (const codec::Value& stored : entry.at(2)) {
      LineCost& line_cost = function.line_costs.emplace_back(
          LineCost{{}, name_at(stored.at(1)), stored.at(2), stored.at(3), stored.at(4)});
      const codec::Value& frames = stored.at(0);
      for (size_t i = 0; i < frames.size(); i += 3)
        line_cost.stack.push_back(
            {name_at(frames.at(i)), {name_at(frames.at(i + 1)), frames.at(i + 2)}});
    }
  }
  return breakdown;
}

}  // namespace

std::string store_breakdown(const std::string& results, const Breakdown& breakdown) {
  const std::string text = encode_breakdown(breakdown).dump();
  std::string name = breakdown_name(text);
  const std::string packed = gzipped(text);
  static std::mutex one_writer;
  const std::lock_guard lock(one_writer);
  make_folders(join_path(results, results_file::breakdowns));
  // Another thread may be reading the old file, and another results folder may share it.
  write_scratch_file(breakdown_path(results, "draft"), packed);
  std::filesystem::rename(breakdown_path(results, "draft"), breakdown_path(results, name));
  return name;
}

bool has_breakdowns(const Sample& run) {
  return std::ranges::all_of(
      run.costs, [&](const MeasuredCost& cost) { return has_breakdown(run.root, cost.breakdown); });
}

std::optional<Breakdown> stored_breakdown(const std::string& results, const std::string& name) {
  if (!has_breakdown(results, name)) return std::nullopt;
  try {
    const std::string text = all_of(inflated(open_input(breakdown_path(results, name))));
    if (breakdown_name(text) != name) return std::nullopt;
    return decode_breakdown(codec::Value::parse(text));
  } catch (const GzipError&) {
    return std::nullopt;
  }
}

void bring_breakdowns(const Sample& run, const std::string& results) {
  for (const MeasuredCost& cost : run.costs) {
    const std::string& name = cost.breakdown;
    if (!has_breakdown(run.root, name) || has_breakdown(results, name)) continue;
    make_folders(join_path(results, results_file::breakdowns));
    link_or_copy(breakdown_path(run.root, name), breakdown_path(results, name));
  }
}

void remove_breakdowns_but(const std::string& results, const std::set<std::string>& kept) {
  const std::string folder = join_path(results, results_file::breakdowns);
  if (!is_folder(folder)) return;
  for (const std::string& name : list_folder(folder)) {
    if (is_breakdown_name(name) && !kept.contains(name)) remove_file(join_path(folder, name));
  }
  rmdir(folder.c_str());
}

}  // namespace samegrind
