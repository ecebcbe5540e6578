#include "measure/tracer_report.h"

#include "model/tracer_log.h"

namespace samegrind {

TracerReport read_tracer_log(std::string_view log) {
  TracerReport report;
  while (!log.empty()) {
    const std::string_view line = take_line(log);
    const std::string text(line.substr(line.find(' ') + 1));
    if (line.starts_with(tracer_log::note)) report.notices.push_back(text);
    if (line == tracer_log::deadlock) report.has_deadlock = true;
    if (line.starts_with(tracer_log::read)) report.files.read.insert(text);
    if (line.starts_with(tracer_log::made)) report.files.made.insert(text);
    if (line.starts_with(tracer_log::changed)) report.files.changed.insert(text);
  }
  return report;
}

}  // namespace samegrind
