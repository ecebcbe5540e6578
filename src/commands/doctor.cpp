#include <gnu/libc-version.h>
#include <unistd.h>

#include "base/files.h"
#include "commands/commands.h"
#include "model/cpu_features.h"
#include "process/interrupt.h"
#include "report/json.h"
#include "report/page.h"
#include "report/progress_line.h"
#include "report/text.h"
#include "runner/settings.h"

namespace samegrind {
namespace {

Diagnosis diagnose(const std::string& valgrind, unsigned jobs) {
  const ProgressLine line;
  line.show("probing CPU settings");
  Supervisor supervisor(jobs);
  Symbolizer symbolizer;
  const Profiler profiler = find_profiler(valgrind, supervisor);
  SettingVerifier verifier(profiler, supervisor, symbolizer);
  Diagnosis diagnosis{.profiler_path = profiler.path,
                      .profiler = profiler.version,
                      .architecture = ElfFile("/proc/self/exe").architecture(),
                      .libc = std::string("glibc ") + gnu_get_libc_version(),
                      .jobs = jobs};
  for (const Setting& setting : verifier.automatic()) diagnosis.automatic.push_back(setting.name);
  std::vector<Setting> settings = candidate_settings();
  settings.insert(settings.begin(), {diagnosis.automatic.front()});
  for (Verified& verified : verifier.verify(settings)) {
    diagnosis.settings.push_back(std::move(verified.summary));
  }
  for (const auto& [function, variant] : verifier.baseline().selection) {
    const Binary* library = symbolizer.binary(variant.object);
    if (library != nullptr && library->info().image() != nullptr) diagnosis.libc_symbols = true;
  }
  return diagnosis;
}

}  // namespace

ExitStatus doctor_command(const DoctorOptions& options) {
  catch_interrupts();
  const Diagnosis diagnosis = diagnose(options.valgrind, jobs_of(options.common));
  write_standard_output(options.common.format == "json"
                            ? json_of(diagnosis)
                            : text_of(diagnosis, {wants_colour(STDOUT_FILENO)}));
  return ExitStatus::passed;
}

}  // namespace samegrind
