#include "unit/scripted.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <map>
#include <utility>

#include "model/tracer_log.h"
#include "report/difference_text.h"
#include "report/json.h"
#include "suite/loader.h"

namespace samegrind {
namespace {

class ProfileBuilder {
 public:
  explicit ProfileBuilder(const std::string& executable) : executable_(executable) {}

  /// Returns the inclusive cost.
  uint64_t add(const Call& call, uint64_t count) {
    Function& function = functions_[call.name];
    function.object = call.in_library ? "/lib/libc.so.6" : executable_;
    uint64_t inclusive = call.cost * count;
    function.self += inclusive;
    for (const Call& callee : call.callees) {
      if (callee.times == 0) continue;
      const uint64_t cost = add(callee, count * callee.times);
      function.calls[callee.name].first += count * callee.times;
      function.calls[callee.name].second += cost;
      inclusive += cost;
    }
    return inclusive;
  }

  [[nodiscard]] std::string text(uint64_t total, const Strings& split) const {
    std::string text =
        "version: 1\ncreator: callgrind-9.9\ncmd: prog\npart: 1\n"
        "desc: Trigger: Program termination\npositions: instr line\nevents: Ir\n";
    text += fmt::format("summary: {}\n", total);
    for (const auto& [name, function] : functions_) {
      text += heading_of(name) + fmt::format("{} {}\n", place_of(name), function.self);
      for (const auto& [callee, call] : function.calls) {
        text += fmt::format("cob={}\ncfi={}\ncfn={}\ncalls={} {}\n{} {}\n",
                            functions_.at(callee).object, file_of(callee),
                            callee.substr(0, callee.find('@')), call.first, place_of(callee),
                            place_of(name + callee), call.second);
      }
    }
    for (const std::string& name : split) text += heading_of(name) + place_of(name) + " 0\n";
    return text + fmt::format("totals: {}\n", total);
  }

 private:
  struct Function {
    std::string object;
    uint64_t self = 0;
    /// The count and the inclusive cost, by callee.
    std::map<std::string, std::pair<uint64_t, uint64_t>> calls;
  };

  static std::string file_of(const std::string& name) {
    if (contains(name, "@")) return name.substr(name.find('@') + 1);
    return contains(name, "std::") ? "/usr/include/c++/vector" : "prog.c";
  }
  static std::string place_of(const std::string& name) {
    const uint64_t number = 1 + digest_of(name).low % 9999;
    return fmt::format("{:#x} {}", number * 16, number);
  }
  [[nodiscard]] std::string heading_of(const std::string& name) const {
    return fmt::format("ob={}\nfl={}\nfn={}\n", functions_.at(name).object, file_of(name),
                       name.substr(0, name.find('@')));
  }

  const std::string& executable_;
  std::map<std::string, Function> functions_;
};

}  // namespace

std::string profile_text(const Call& main, const std::string& executable, const Strings& split) {
  ProfileBuilder builder(executable);
  const uint64_t total = builder.add(main, 1);
  return builder.text(total, split);
}

void ScriptedExecutor::start(const Command& command, const Job* run, Supervisor::Done done) {
  if (run == nullptr && is_among(file_name(command.words[0]), {"git", "sh"})) {
    if (!tools_) tools_.emplace(1);
    return tools_->submit(command, std::move(done));
  }
  if (run == nullptr) {
    // On this processor, only -AVX2 makes glibc select another function.
    const bool lacks_avx2 = contains(join(command.environment, " "), "-AVX2,");
    write_scratch_file(
        command.stdout_path,
        is_among("--version", command.words)
            ? "valgrind-9.9\n"
            : fmt::format("cpuid 0\nobject /lib/libc.so.6\nmemcpy {:d}\n", lacks_avx2));
    return done({});
  }
  if (started.size() >= most_) return done({Ending::Kind::cancelled});
  started.push_back(run->folder.substr(run->folder.find('/') + 1));
  ScriptedRun scripted = script_(*run);
  scripted.ending.pid = scripted.pid;
  write_scratch_file(run->path_of(fmt::format("{}.{}", run_file::raw_profile, scripted.pid)),
                     profile_text(scripted.main, run->program->executable, scripted.split));
  write_scratch_file(run->path_of(fmt::format("{}.{}", run_file::raw_log, scripted.pid)), "");
  for (const std::string& file : scripted.read)
    append_to_file(run->path_of(run_file::tracer_log),
                   fmt::format("{}{}\n", tracer_log::read, file));
  write_scratch_file(command.stdout_path, scripted.output);
  write_scratch_file(command.stderr_path, "");
  done(scripted.ending);
}

void Scripted::SetUp() {
  for (const char* name : {"p", "q", "r", "profiler"}) {
    write(name, name);
    ASSERT_EQ(chmod(path(name).c_str(), 0755), 0);
  }
}

void Scripted::scripted_suite(const std::string& top,
                              const std::map<std::string, std::string>& programs) {
  std::string text = "profiler: ./profiler\n" + top + "\n";
  if (!contains(top, "settings:")) text += "settings: {a: {}}\n";
  if (!contains(top, "checks:")) text += "checks: {attribution: off}\n";
  text += "programs:\n";
  for (const auto& [name, keys] : programs)
    text += fmt::format("  {0}: {{command: [./{0}, --in=input], {1}}}\n", name, keys);
  write("samegrind.yaml", text);
  loaded = load_suite(path("samegrind.yaml"), {});
}

Report Scripted::run_suite(MatrixOptions options, size_t most) {
  options.out = path(options.out.empty() ? "out" : options.out);
  options.json_of = [](const Report& report) { return json_of(report); };
  ScriptedExecutor executor(script, most);
  Report report = run_matrix(loaded, options, executor);
  started = executor.started;
  return report;
}

Strings Scripted::kept(const std::string& out) const {
  Strings folders = {""};
  for (int depth = 0; depth < 3; ++depth) {
    for (const std::string& folder : std::exchange(folders, {})) {
      for (const std::string& name : list_folder(path(fmt::format("{}/runs/{}", out, folder))))
        folders.push_back(folder.empty() ? name : join_path(folder, name));
    }
  }
  return folders;
}

Strings verdict_of(const Report& report) {
  Strings lines = summary_of_findings(report);
  for (size_t i = 0; i < lines.size(); ++i) {
    const Finding& finding = report.findings[i];
    lines[i] += fmt::format(" {} {} {}", finding.repeat.value_or(9), message_of(finding),
                            join(details_of(finding), "|"));
  }
  for (const Finding& notice : report.notes) lines.push_back(notice.program + notice.message);
  lines.push_back(
      fmt::format("{} {} {}", name_of(report.verdict()), report.matrix->runs.size(), report.patch));
  return lines;
}

Strings summary_of_findings(const Report& report) {
  Strings lines;
  for (const Finding& f : report.findings) {
    lines.emplace_back(trim(fmt::format("{} {} {}/{} {}", name_of(f.level), name_of(f.check),
                                        f.program, f.setting, f.place.function)));
  }
  return lines;
}

}  // namespace samegrind
