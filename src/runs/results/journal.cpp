#include "runs/results/journal.h"

#include "base/files.h"
#include "runs/results/records.h"

namespace samegrind {
namespace {

template <typename Part>
using Parts = std::map<Digest, std::shared_ptr<const Part>>;

/// Makes `run` refer to its part by a digest, and gives the part's own line if it is new.
template <typename Part, typename Encode>
std::string share(const char* kind, std::shared_ptr<const Part>& part, Parts<Part>& known,
                  codec::Value& run, Encode encode) {
  if (!part) return "";
  const codec::Value json = encode(*part);
  const auto [it, is_new] = known.try_emplace(digest_of(json.dump()), part);
  part = it->second;
  run[kind] = codec::encode(it->first);
  return is_new ? record_line(kind, json) : "";
}

template <typename Part>
void remember(const RecordLine& record, Parts<Part>& known) {
  known[digest_of(record.json)] = std::make_shared<const Part>(record.as<Part>());
}

template <typename Part>
std::shared_ptr<const Part> recall(const char* kind, const codec::Value& run,
                                   const Parts<Part>& known) {
  return run.contains(kind) ? known.at(codec::decode_digest(run.at(kind))) : nullptr;
}

// The files that a run used are stored by path, and a path can hold one of the suite's secrets: a
// program may try a variable's value as the name of a file. Such a value is stored as its digest,
// which only a command that is given the same value can turn back.
constexpr const char* concealed_mark = "\x01";

std::string stand_in_for(const std::string& secret) {
  return concealed_mark + to_hex(digest_of(secret), 32);
}

FileDigests conceal_secrets(const FileDigests& files, const Variables& secrets) {
  FileDigests concealed;
  for (std::pair<std::string, Digest> file : files) {
    for (const auto& [name, value] : secrets) {
      if (value.size() >= shortest_secret)
        file.first = replace_all(file.first, value, stand_in_for(value));
    }
    concealed.insert(std::move(file));
  }
  return concealed;
}

/// A path that stays concealed gets a state that no file has.
FileDigests reveal_secrets(const FileDigests& files, const Variables& secrets) {
  FileDigests revealed;
  for (std::pair<std::string, Digest> file : files) {
    for (const auto& [name, value] : secrets)
      file.first = replace_all(file.first, stand_in_for(value), value);
    // No file has such a path, which must not pass for the absence of the real one.
    if (contains(file.first, concealed_mark) && file.second == Digest{})
      file.second = digest_of("concealed");
    revealed.insert(std::move(file));
  }
  return revealed;
}

}  // namespace

JournalContent salvage_journal(const std::string& path, const Variables& secrets) {
  JournalContent content;
  if (!is_file(path)) return content;
  Parts<GoldenSample> golden_parts;
  Parts<RunInputs> inputs;
  Parts<Findings> attribution;
  const std::string root = real_path(parent_folder(path));
  content.skipped_lines = read_records(path, Damage::skip, [&](const RecordLine& record) {
    if (record.kind == "heading") {
      content.header = record.as<JournalHeader>();
    } else if (record.kind == "settings") {
      content.settings = record.as<SettingsRecord>();
    } else if (record.kind == "golden") {
      remember(record, golden_parts);
    } else if (record.kind == "inputs") {
      auto files = record.as<RunInputs>();
      for (FileDigests* some : {&files.others, &files.opened})
        *some = reveal_secrets(*some, secrets);
      inputs[digest_of(record.json)] = std::make_shared<const RunInputs>(std::move(files));
    } else if (record.kind == "attribution") {
      remember(record, attribution);
    } else if (record.kind == "run") {
      const codec::Value json = record.value();
      Sample run{.root = root};
      codec::decode(json, run);
      run.golden = recall("golden", json, golden_parts);
      run.inputs = recall("inputs", json, inputs);
      run.attribution = recall("attribution", json, attribution);
      content.runs.push_back(std::move(run));
    } else if (record.kind == "vanished") {
      content.vanished = record.as<TotalsVerdict>();
    } else if (record.kind == "edited") {
      content.edited_lines = record.as<EditedLines>();
    } else if (record.kind == "program") {
      const auto program = record.as<CaseRecord>();
      content.cases[program.name] = program;
    }
  });
  return content;
}

PlanRecord read_plan(const std::string& path) {
  PlanRecord plan;
  read_records(path, Damage::refuse, [&](const RecordLine& record) {
    if (record.kind == "plan") plan = record.as<PlanRecord>();
  });
  return plan;
}

AddressPlaces read_places(const std::string& path, const std::string& program) {
  AddressPlaces places;
  read_records(path, Damage::refuse, [&](const RecordLine& record) {
    if (record.kind != "origins") return;
    auto entry = record.as<std::pair<std::string, AddressPlaces>>();
    if (entry.first == program) places = std::move(entry.second);
  });
  return places;
}

Journal::Journal(std::string path, const PlanRecord& plan, JournalContent& content)
    : path_(std::move(path)), secrets_(plan.suite.written.secrets) {
  std::string text = record_of("heading", content.header.value_or(JournalHeader{})) +
                     record_of("plan", plan) + record_of("settings", content.settings);
  for (Sample& run : content.runs) text += lines_of(run);
  for (const auto& [key, record] : content.cases) text += record_of("program", record);
  write_file(path_, text);
}

void Journal::add(Sample& run) {
  const std::lock_guard lock(mutex_);
  append_to_file(path_, lines_of(run));
}

void Journal::add(const CaseRecord& program) {
  const std::lock_guard lock(mutex_);
  append_to_file(path_, record_of("program", program));
}

void Journal::add(const TotalsVerdict& vanished) {
  const std::lock_guard lock(mutex_);
  append_to_file(path_, record_of("vanished", vanished));
}

void Journal::add(const EditedLines& lines) {
  const std::lock_guard lock(mutex_);
  append_to_file(path_, record_of("edited", lines));
}

void Journal::add(const std::string& program, const AddressPlaces& places) {
  const std::lock_guard lock(mutex_);
  append_to_file(path_, record_of("origins", std::pair(program, places)));
}

std::string Journal::lines_of(Sample& run) {
  codec::Value json = codec::encode(run);
  if (run.is_left_out()) {
    // Most runs of a large suite are, and all that is 0 or false of them is so by default.
    for (codec::Value* fields : {&json, &json.at("summary")}) {
      std::erase_if(fields->get_ref<codec::Value::object_t&>(), [](const auto& field) {
        return field.second == codec::Value(false) || field.second == 0;
      });
    }
  }
  std::string lines = share("golden", run.golden, golden_parts_, json, codec::encode<GoldenSample>);
  lines += share("inputs", run.inputs, inputs_, json, [&](RunInputs files) {
    for (FileDigests* some : {&files.others, &files.opened})
      *some = conceal_secrets(*some, secrets_);
    return codec::encode(files);
  });
  lines += share("attribution", run.attribution, attribution_, json, codec::encode<Findings>);
  return lines + record_line("run", json);
}

}  // namespace samegrind
