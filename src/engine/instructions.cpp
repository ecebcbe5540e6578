#include "engine/instructions.h"

#include <map>

#include "base/error.h"
#include "base/files.h"
#include "engine/extensions.h"
#include "engine/own_code.h"
#include "engine/valgrind/helpers.h"
#include "model/function_names.h"
#include "model/metric.h"
#include "symbols/elf_file.h"

namespace samegrind {
namespace {

class ObjectFiles {
 public:
  /// Null unless it is a readable file of 64-bit code.
  const ElfFile* file(const std::string& path) {
    const auto [known, is_new] = files_.try_emplace(path);
    try {
      if (is_new && path.starts_with('/')) known->second.emplace(path);
    } catch (const Error& error) {
      rethrow_if_machine(error);
    }
    return known->second && known->second->architecture() == "x86-64" ? &*known->second : nullptr;
  }

 private:
  std::map<std::string, std::optional<ElfFile>> files_;
};

struct RanFunction {
  const Profile& profile;
  const Part& part;
  const Block& block;

  [[nodiscard]] const std::string& object() const { return profile.names[block.function.object]; }
  [[nodiscard]] std::string_view name() const {
    return without_context(profile.names[block.function.name]);
  }
  [[nodiscard]] Records::Reader records() const { return part.records_of(block); }
};

std::vector<RanFunction> functions_that_ran(const std::vector<const Profile*>& profiles) {
  std::vector<RanFunction> functions;
  for (const Profile* profile : profiles) {
    for (const Part& part : profile->parts) {
      for (const Block& block : part.blocks) functions.push_back({*profile, part, block});
    }
  }
  return functions;
}

/// The profiler gives the bytes, and an address that is right within its page.
IllegalInstruction death_by(const Crash& crash, const std::vector<RanFunction>& functions,
                            ObjectFiles& files) {
  IllegalInstruction illegal{std::string(extension_of(crash.unknown_instruction).name),
                             crash.frame};
  std::set<std::string> objects;
  for (const RanFunction& function : functions) objects.insert(function.object());
  for (const std::string& object : objects) {
    const ElfFile* file = files.file(object);
    const Section* text = file != nullptr ? file->section(".text") : nullptr;
    if (text == nullptr) continue;
    constexpr uint64_t page = 4096;
    for (uint64_t address = text->addresses.start / page * page + crash.address % page;
         address < text->addresses.end; address += page) {
      if (!file->code_at(address).starts_with(crash.unknown_instruction)) continue;
      std::tie(illegal.object, illegal.address) = std::tie(object, address);
      return illegal;
    }
  }
  return illegal;
}

}  // namespace

bool is_runtime_code(std::string_view object, std::string_view function, std::string_view file) {
  const std::string_view name = file_name(object);
  for (const char* start : {"ld-linux", "ld-2.", "libc.so", "libc-2.", "libm.so", "libm-2.",
                            "libmvec", "libgcc_s.", "libstdc++."}) {
    if (name.starts_with(start)) return true;
  }
  if (is_preloaded_helper(object) || !object.starts_with('/')) return true;
  if (file != "???" && !contains(file, "/sysdeps/") && !contains(file, "/csu/")) return false;
  // libgcc's routine is linked only into a program that asks.
  if (function.starts_with("__cpu_indicator_init") || function.starts_with("__get_cpuid") ||
      function.starts_with("__cpuid"))
    return false;
  for (const char* start : {"__", "_dl_", "_IO_", "(below main)", "init_cpu_features",
                            "init_cacheinfo", "intel_check_word", "handle_intel", "handle_amd",
                            "get_common_", "get_extended_indices", "handle_zhaoxin", "handle_hygon",
                            "handle_cpuid4", "update_active", "std::random_device::"}) {
    if (function.starts_with(start)) return true;
  }
  return false;
}

void recount_system_calls(Profile& profile) {
  ObjectFiles files;
  std::vector<uint64_t> costs;
  for (Part& part : profile.parts) {
    const auto event = std::find(part.events.begin(), part.events.end(), system_call_event);
    if (event == part.events.end() || !part.has_column("instr")) continue;
    for (Block& block : part.blocks) {
      const ElfFile* file = files.file(profile.names[block.function.object]);
      if (file == nullptr) continue;
      part.rewrite(block, [&](Record& record) {
        if (record.kind != Record::Kind::self) return;
        costs.assign(record.costs.begin(), record.costs.end());
        costs[static_cast<size_t>(event - part.events.begin())] =
            file->code_at(record.place.position.address).starts_with("\x0f\x05") ? costs[0] : 0;
        record.costs = costs;
      });
    }
  }
}

bool asks_processor(const std::vector<const Profile*>& profiles) {
  ObjectFiles files;
  for (const RanFunction& function : functions_that_ran(profiles)) {
    if (is_runtime_code(function.object(), "", "")) continue;
    const ElfFile* file = files.file(function.object());
    // Only in a static executable must glibc's functions be told by their names.
    if ((file == nullptr || file->is_static() || function.name().starts_with("std::")) &&
        is_runtime_code(function.object(), function.name(),
                        function.profile.names[function.block.function.file]))
      continue;
    for (const Record& record : function.records()) {
      const bool asks =
          record.kind == Record::Kind::call
              ? contains(function.profile.names[record.target.function.name], "__x86_get_cpu")
              : file != nullptr &&
                    file->code_at(record.place.position.address).starts_with("\x0f\xa2");
      if (asks) return true;
    }
  }
  return false;
}

std::optional<std::set<std::string>> choices_used(const Probe& probe,
                                                  const std::vector<const Profile*>& profiles) {
  std::map<std::string, std::vector<uint64_t>> addresses;
  for (const auto& [resolver, variant] : probe.choices) addresses[variant.object];
  for (const RanFunction& function : functions_that_ran(profiles)) {
    // The loader also chooses among whole libraries by the features.
    if (contains(function.object(), "/glibc-hwcaps/") || contains(function.object(), "/haswell/") ||
        function.name().starts_with("__x86_get_cpu"))
      return std::nullopt;
    const auto known = addresses.find(function.object());
    const std::string_view name = file_name(function.object());
    if (known == addresses.end()) {
      // It is another glibc than was probed.
      if (name.starts_with("libc.so") || name.starts_with("libm.so") || name.starts_with("libmvec"))
        return std::nullopt;
      continue;
    }
    for (const Record& record : function.records()) {
      if (record.kind == Record::Kind::self) known->second.push_back(record.place.position.address);
    }
  }
  for (auto& [object, all] : addresses) std::sort(all.begin(), all.end());
  const auto has_run = [&](const std::string& object, uint64_t address) {
    return std::binary_search(addresses.at(object).begin(), addresses.at(object).end(), address);
  };
  std::set<std::string> used;
  bool has_seen_start = false;
  for (const auto& [name, choice] : probe.choices) {
    if (has_run(choice.object, choice.address)) used.insert(name);
    // The resolvers run before `main`, so a profile without any is of only a part of its run.
    has_seen_start = has_seen_start || has_run(choice.object, resolver_of(name));
  }
  return has_seen_start ? std::optional(used) : std::nullopt;
}

std::optional<IllegalInstruction> illegal_under(const CpuModel& model,
                                                const std::vector<const Profile*>& profiles,
                                                const std::vector<Crash>& crashes) {
  ObjectFiles files;
  const std::vector<RanFunction> functions = functions_that_ran(profiles);
  for (const Crash& crash : crashes) {
    if (extension_of(crash.unknown_instruction).generation > model.generation)
      return death_by(crash, functions, files);
  }
  // The least by its place, so that the order of the blocks does not matter.
  std::optional<IllegalInstruction> least;
  const auto order = [](const std::string& object, uint64_t address) {
    return std::tuple(is_system_program(object), std::string_view(object), address);
  };
  for (const RanFunction& function : functions) {
    const ElfFile* file =
        is_preloaded_helper(function.object()) ? nullptr : files.file(function.object());
    if (file == nullptr) continue;
    for (const Record& record : function.records()) {
      const uint64_t address = record.place.position.address;
      const Extension extension = extension_of(file->code_at(address));
      if (extension.generation <= model.generation ||
          (least && order(least->object, least->address) <= order(function.object(), address)))
        continue;
      least = {
          std::string(extension.name),
          {std::string(function.name()),
           {shown_path(function.profile.names[record.place.file]), record.place.position.line}},
          function.object(),
          address};
    }
  }
  return least;
}

}  // namespace samegrind
