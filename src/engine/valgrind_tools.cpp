// Callgrind and the counter as engines: one start of Valgrind, and one sample, for each job.
#include <fmt/format.h>

#include "base/files.h"
#include "engine/engine.h"
#include "engine/libraries.h"

namespace samegrind {
namespace {

class ValgrindTool final : public Engine {
 public:
  explicit ValgrindTool(EngineName name) : name_(name) {}

 private:
  [[nodiscard]] EngineName name() const override { return name_; }

  Command prepare(Job& job) const override {
    job.loader_cache = loader_cache_stamp();
    if (!job.hidden_paths.empty()) make_folders(job.path_of(run_file::stand_ins));
    if (job.variation) {
      // Of one length whatever varies, since the program's world follows lengths.
      write_scratch_file(job.path_of(run_file::variation),
                         fmt::format("samegrind {:05} {:010}\n", job.variation->sources.mask,
                                     job.variation->variant));
    }
    return command_of(job);
  }

  /// The tracer ends a run that it is in the way of, so that it can be made without.
  [[nodiscard]] std::optional<Job> replacement(const Job& job) const override {
    const std::string log = job.path_of(run_file::tracer_log);
    if (!is_file(log) || !read_tracer_log(read_file(log)).was_in_the_way) return std::nullopt;
    for (const std::string& name : list_folder(parent_folder(log))) {
      if (run_file::is_ours(name)) remove_file(job.path_of(name));
    }
    Job untraced = job;
    // It may be a 32-bit program, which the counter hands over to Callgrind.
    untraced.engine = &engine_named(EngineName::callgrind);
    untraced.served.clear();
    untraced.watches_files = false;
    return untraced;
  }

  [[nodiscard]] std::vector<Collected> collect(const Job& job,
                                               const Ending& ending) const override {
    std::vector<Collected> one(1);
    Sample& sample = one[0].sample = job.blank_sample();
    sample.ending = ending;
    sample.engine = name_;
    sample.is_scheduled = job.traced_pins.has(Source::thread_schedule);
    sample.loader_cache = job.loader_cache;
    one[0].files = collect_run(job, sample);
    return one;
  }

  EngineName name_;
};

}  // namespace

const Engine& engine_named(EngineName name) {
  static const ValgrindTool counter(EngineName::counter);
  static const ValgrindTool callgrind(EngineName::callgrind);
  return name == EngineName::counter ? counter : callgrind;
}

}  // namespace samegrind
