#include <gnu/libc-version.h>

#include "base/lists.h"
#include "base/process/interrupt.h"
#include "cli/commands/common.h"
#include "engine/settings.h"
#include "report/page.h"
#include "report/progress_line.h"
#include "suite/cpu_features.h"

namespace samegrind {
namespace {

Diagnosis diagnose(const std::string& valgrind, Executor& executor) {
  ProgressLine line;
  line.show({"probing CPU settings"});
  const Profiler profiler = find_profiler(valgrind, executor);
  SettingVerifier verifier(profiler, executor);
  Diagnosis diagnosis{.profiler_path = profiler.path,
                      .profiler = profiler.version,
                      .architecture = ElfFile("/proc/self/exe").architecture(),
                      .libc = std::string("glibc ") + gnu_get_libc_version(),
                      .jobs = executor.jobs(),
                      .why_no_tracer = profiler.why_no_tracer,
                      .why_no_counter = profiler.why_no_counter};
  diagnosis.automatic = strings_of(verifier.automatic(), &Setting::name);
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

ExitStatus doctor_command(const Options& options) {
  catch_interrupts();
  Diagnosis diagnosis;
  // Without the cache, so that all is really tried.
  with_threads(jobs_of(options), [&] {
    ProcessExecutor executor(jobs_of(options));
    diagnosis = diagnose(options.valgrind, executor);
  });
  print_result(options, diagnosis);
  return ExitStatus::passed;
}

}  // namespace samegrind
