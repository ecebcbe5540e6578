#include <gnu/libc-version.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process/interrupt.h"
#include "cli/commands/commands.h"
#include "engine/settings.h"
#include "report/json.h"
#include "report/page.h"
#include "report/progress_line.h"
#include "report/text.h"
#include "suite/cpu_features.h"

namespace samegrind {
namespace {

Diagnosis diagnose(const std::string& valgrind, Executor& executor) {
  const ProgressLine line;
  line.show("probing CPU settings");
  const Profiler profiler = find_profiler(valgrind, executor);
  SettingVerifier verifier(profiler, executor);
  Diagnosis diagnosis{.profiler_path = profiler.path,
                      .profiler = profiler.version,
                      .architecture = ElfFile("/proc/self/exe").architecture(),
                      .libc = std::string("glibc ") + gnu_get_libc_version(),
                      .jobs = executor.jobs(),
                      .why_no_tracer = profiler.why_no_tracer};
  for (const Setting& setting : verifier.automatic()) diagnosis.automatic.push_back(setting.name);
  std::vector<Setting> settings = candidate_settings();
  settings.insert(settings.begin(), {diagnosis.automatic.front()});
  diagnosis.settings = verifier.verify(settings);
  diagnosis.models = verifier.verify(model_settings());
  for (const auto& [function, variant] : verifier.baseline().selection) {
    const Binary* library = executor.symbolizer().binary(variant.object);
    if (library != nullptr && library->info().image() != nullptr) diagnosis.libc_symbols = true;
  }
  return diagnosis;
}

}  // namespace

ExitStatus doctor_command(const DoctorOptions& options) {
  catch_interrupts();
  Diagnosis diagnosis;
  // Without the cache, so that all is really tried.
  with_threads(jobs_of(options.common), [&] {
    ProcessExecutor executor(jobs_of(options.common));
    diagnosis = diagnose(options.valgrind, executor);
  });
  write_standard_output(options.common.format == "json"
                            ? json_of(diagnosis)
                            : text_of(diagnosis, {wants_colour(STDOUT_FILENO)}));
  return ExitStatus::passed;
}

}  // namespace samegrind
