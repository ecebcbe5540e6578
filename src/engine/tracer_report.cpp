#include "engine/tracer_report.h"

#include "model/tracer_log.h"

namespace samegrind {

TracerReport read_tracer_log(std::string_view log) {
  TracerReport report;
  while (!log.empty()) {
    const std::string_view line = take_line(log);
    const std::string text(line.substr(line.find(' ') + 1));
    if (line.starts_with(tracer_log::note)) report.notices.push_back(text);
    if (line == tracer_log::deadlock) report.has_deadlock = true;
    if (line.starts_with(tracer_log::read))
      (report.files.written.contains(text) ? report.files.sought : report.files.read).insert(text);
    if (line.starts_with(tracer_log::made)) report.files.made.insert(text);
    if (line.starts_with(tracer_log::changed)) report.files.changed.insert(text);
    if (line.starts_with(tracer_log::written)) report.files.written.insert(text);
    if (line.starts_with(tracer_log::listed)) report.files.listed.insert(text);
    if (line.starts_with(tracer_log::sought)) report.files.sought.insert(text);
    if (line == tracer_log::processors) report.files.asks_about_processors = true;
    if (line == tracer_log::cpuinfo) report.files.reads_cpuinfo = true;
    if (line == tracer_log::in_the_way) report.was_in_the_way = true;
  }
  return report;
}

}  // namespace samegrind
