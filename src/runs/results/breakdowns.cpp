#include "runs/results/breakdowns.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "base/files.h"
#include "base/gzip.h"
#include "base/lists.h"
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

// What a breakdown has of a long source file is larger than all its costs, and thousands may have
// the same. That is stored once, in this subfolder, and the breakdown has "@" and the file's name.
constexpr const char* shared_folder = "sources";
constexpr size_t longest_inline = 1000;

std::string shared_path(const std::string& results, const std::string& name = "") {
  return breakdown_path(results, join_path(shared_folder, name));
}

void write_breakdown_file(const std::string& results, const std::string& path,
                          std::string_view bytes) {
  static std::mutex one_writer;
  const std::lock_guard lock(one_writer);
  make_folders(parent_folder(path));
  // Another thread may be reading the old file, and another results folder may share it.
  write_scratch_file(breakdown_path(results, "draft"), bytes);
  std::filesystem::rename(breakdown_path(results, "draft"), path);
}

/// Nothing if it is damaged.
std::optional<std::string> read_breakdown_file(const std::string& path) try {
  if (!is_breakdown_name(file_name(path)) || !is_file(path)) return std::nullopt;
  std::string text = all_of(inflated(open_input(path)));
  return breakdown_name(text) == file_name(path) ? std::optional(std::move(text)) : std::nullopt;
} catch (const GzipError&) {
  return std::nullopt;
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

std::string store_breakdown(const std::string& results, Breakdown breakdown) {
  for (auto& source : breakdown.sources) {
    std::string& lines = source.second;
    if (lines.size() <= longest_inline) continue;
    const std::string shared = shared_path(results, breakdown_name(lines));
    if (!is_file(shared)) write_breakdown_file(results, shared, gzipped(lines));
    lines = fmt::format("@{}", file_name(shared));
  }
  const std::string text = encode_breakdown(breakdown).dump();
  std::string name = breakdown_name(text);
  write_breakdown_file(results, breakdown_path(results, name), gzipped(text));
  return name;
}

Strings shared_breakdown_files(const std::string& results) {
  Strings names = is_folder(shared_path(results)) ? list_folder(shared_path(results)) : Strings();
  std::erase_if(names, std::not_fn(is_breakdown_name));
  return strings_of(names, [](const std::string& name) { return join_path(shared_folder, name); });
}

bool has_breakdowns(const Sample& run) {
  return std::ranges::all_of(
      run.costs, [&](const MeasuredCost& cost) { return has_breakdown(run.root, cost.breakdown); });
}

std::optional<Breakdown> stored_breakdown(const std::string& results, const std::string& name) {
  const auto text =
      is_breakdown_name(name) ? read_breakdown_file(breakdown_path(results, name)) : std::nullopt;
  if (!text) return std::nullopt;
  Breakdown breakdown = decode_breakdown(codec::Value::parse(*text));
  for (auto& [path, lines] : breakdown.sources) {
    if (lines.starts_with('@'))
      lines = read_breakdown_file(shared_path(results, lines.substr(1))).value_or("");
  }
  return breakdown;
}

void bring_breakdowns(const Sample& run, const std::string& results) {
  for (const MeasuredCost& cost : run.costs) {
    if (!has_breakdown(run.root, cost.breakdown) || has_breakdown(results, cost.breakdown))
      continue;
    for (const std::string& name : shared_breakdown_files(run.root) + Strings{cost.breakdown}) {
      if (is_file(breakdown_path(results, name))) continue;
      make_folders(parent_folder(breakdown_path(results, name)));
      link_or_copy(breakdown_path(run.root, name), breakdown_path(results, name));
    }
  }
}

void remove_breakdowns_but(const std::string& results, const std::set<std::string>& kept) {
  const std::string folder = join_path(results, results_file::breakdowns);
  if (!is_folder(folder)) return;
  for (const std::string& name : list_folder(folder)) {
    if (is_breakdown_name(name) && !kept.contains(name)) remove_file(join_path(folder, name));
  }
  for (const std::string& name : kept.empty() ? shared_breakdown_files(results) : Strings())
    remove_file(join_path(folder, name));
  rmdir(shared_path(results).c_str());
  rmdir(folder.c_str());
}

}  // namespace samegrind
