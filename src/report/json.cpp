#include "report/json.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace samegrind {
namespace {

using Json = nlohmann::ordered_json;

/// Keys that do not apply are left out.
template <typename Value>
void put_if_any(Json& object, const char* key, const Value& value) {
  if (value != Value{}) object[key] = value;
}

template <typename Value>
void put_if_any(Json& object, const char* key, const std::optional<Value>& value) {
  if (value) object[key] = *value;
}

Json encode(const Finding& finding) {
  Json object = {{"check", name_of(finding.check)},
                 {"level", name_of(finding.level)},
                 {"message", finding.message},
                 {"fault", name_of(finding.fault)}};
  put_if_any(object, "program", finding.program);
  put_if_any(object, "setting", finding.setting);
  put_if_any(object, "reference_setting", finding.reference_setting);
  put_if_any(object, "repeat", finding.repeat);
  put_if_any(object, "function", finding.function);
  put_if_any(object, "own", finding.own);
  put_if_any(object, "file", finding.source.file);
  put_if_any(object, "line", finding.source.line);
  put_if_any(object, "profile", finding.profile);
  put_if_any(object, "profile_lines", finding.profile_lines);
  for (const uint64_t address : finding.addresses)
    object["addresses"].push_back(fmt::format("{:#x}", address));
  put_if_any(object, "golden", finding.golden.file);
  put_if_any(object, "golden_line", finding.golden.line);
  put_if_any(object, "details", finding.details);
  put_if_any(object, "advice", finding.advice);
  put_if_any(object, "reproduce", finding.reproduce);
  return object;
}

Json encode(const Notice& notice) {
  Json object = {{"message", notice.message}};
  put_if_any(object, "program", notice.program);
  return object;
}

Json encode(const RunSummary& run) {
  Json object = {{"program", run.program},
                 {"setting", run.setting},
                 {"repeat", run.repeat},
                 {"profiles", run.profiles},
                 {"split_functions", run.splits}};
  put_if_any(object, "own_instructions", run.own_cost);
  put_if_any(object, "instructions", run.total_cost);
  put_if_any(object, "threaded", run.threaded);
  return object;
}

Json encode(const ProfileSummary& profile) {
  return {{"path", profile.path},
          {"events", profile.events},
          {"totals", profile.totals},
          {"split_functions", profile.splits}};
}

Json encode(const SettingSummary& summary) {
  Json object = {{"name", summary.setting.name}, {"effect", name_of(summary.effect)}};
  put_if_any(object, "hwcaps", summary.setting.hwcaps);
  for (const auto& [name, value] : summary.setting.env) object["env"].push_back(name);
  for (const VariantChange& change : summary.changes) {
    Json variant = {{"function", change.function}};
    put_if_any(variant, "from", change.from);
    put_if_any(variant, "to", change.to);
    object["variants"].push_back(std::move(variant));
  }
  return object;
}

template <typename Item>
Json encode(const std::vector<Item>& items) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(encode(item));
  return array;
}

/// Names need not be UTF-8, but JSON must be.
std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string json_of(const Report& report) {
  Json json = {{"schema", 1},
               {"verdict", name_of(report.verdict())},
               {"split_functions", report.split_functions()},
               {"findings", encode(report.findings)}};
  if (!report.notices.empty()) json["notices"] = encode(report.notices);
  put_if_any(json, "updated", report.updated);
  if (report.matrix) {
    json["profiler"] = report.matrix->profiler;
    json["programs"] = report.matrix->programs;
    json["repeats"] = report.matrix->repeats;
    json["settings"] = encode(report.matrix->settings);
    json["runs"] = encode(report.matrix->runs);
  } else {
    json["profiles"] = encode(report.profiles);
  }
  return text_of(json);
}

std::string json_of(const Diagnosis& diagnosis) {
  return text_of({{"schema", 1},
                  {"profiler", diagnosis.profiler},
                  {"profiler_path", diagnosis.profiler_path},
                  {"architecture", diagnosis.architecture},
                  {"libc", diagnosis.libc},
                  {"libc_symbols", diagnosis.libc_symbols},
                  {"jobs", diagnosis.jobs},
                  {"settings", encode(diagnosis.settings)},
                  {"auto", diagnosis.automatic}});
}

}  // namespace samegrind
