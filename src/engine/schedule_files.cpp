#include "engine/schedule_files.h"

#include <map>

#include "base/files.h"
#include "engine/job.h"

namespace samegrind {
namespace {

uint64_t take_count(std::string_view& line) {
  return parse_number(take_field(line, ' ')).value_or(0);
}

void read_turns(std::string_view text, ScheduleRecord& record) {
  std::map<uint64_t, size_t> last_turns;
  while (!text.empty()) {
    std::string_view line = take_line(text);
    const std::string_view word = take_field(line, ' ');
    const uint64_t number = take_count(line);
    if (word == schedule_file::all_stops) {
      record.stops = number;
    } else if (word == schedule_file::leaves) {
      record.last_step = {number, take_count(line)};
    } else if (word == schedule_file::begins) {
      last_turns[number] = record.turns.size();
      record.turns.push_back({{number}, TakenTurn::End::ends, take_count(line)});
    } else if (last_turns.contains(number) && word == schedule_file::reached) {
      record.turns[last_turns[number]].until = take_count(line);
    } else if (last_turns.contains(number)) {
      TakenTurn& turn = record.turns[last_turns[number]];
      turn.end = word == schedule_file::stops   ? TakenTurn::End::stops
                 : word == schedule_file::waits ? TakenTurn::End::waits
                                                : TakenTurn::End::ends;
      turn.place = line;
    }
  }
}

}  // namespace

void write_schedule(const Job& job) {
  const Schedule& schedule = job.schedule.value();
  std::string bytes(reinterpret_cast<const char*>(&schedule.options), sizeof schedule.options);
  for (const Turn& turn : schedule.turns)
    bytes.append(reinterpret_cast<const char*>(&turn), sizeof turn);
  write_scratch_file(job.path_of(schedule_file::wanted), bytes);
}

ScheduleRecord read_record(const Job& job) {
  ScheduleRecord record;
  read_turns(read_file_or_nothing(job.path_of(schedule_file::record)), record);
  for (const std::string& name : list_folder(join_path(job.root, job.folder))) {
    if (!name.starts_with(run_file::raw_profile)) continue;
    const std::string survey = read_file(job.path_of(name));
    remove_file(job.path_of(name));
    for (std::string_view text = survey; !text.empty();) {
      std::string_view line = take_line(text);
      if (line.starts_with('\t')) {
        record.meetings.push_back(split(line, "\t"));
        continue;
      }
      record.sites.push_back(
          {static_cast<unsigned>(take_count(line)), take_count(line), take_count(line)});
    }
  }
  return record;
}

}  // namespace samegrind
