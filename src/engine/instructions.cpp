// Valgrind presents an older processor, but still executes much that such a one lacks: SSE4 under
// x86-64, and AVX2 under sandybridge. So each instruction that ran is looked up here.
#include "engine/instructions.h"

#include <Zydis/Decoder.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/files.h"
#include "base/keys.h"
#include "engine/own_code.h"
#include "engine/symbolizer.h"
#include "model/metric.h"
#include "symbols/elf_file.h"

namespace samegrind {
namespace {

/// Null unless it is a readable file of 64-bit code.
const ElfFile* x86_file(Symbolizer& files, std::string_view path) {
  const ElfFile* file = path.starts_with('/') ? files.file(path) : nullptr;
  return file != nullptr && file->architecture() == "x86-64" ? file : nullptr;
}

struct RanFunction {
  const Profile& profile;
  const Part& part;
  const Block& block;
  FunctionKey key = key_of(profile, block.function);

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
                            Symbolizer& files) {
  IllegalInstruction illegal{std::string(extension_of(crash.unknown_instruction).name),
                             crash.frame};
  std::set<std::string_view> objects;
  for (const RanFunction& function : functions) objects.insert(function.key.object);
  for (const std::string_view object : objects) {
    const ElfFile* file = x86_file(files, object);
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

/// By how Zydis's name for a set of instructions begins. The first row that fits counts.
constexpr auto known_extensions = [] {
  using enum CpuGeneration;
  // clang-format off
  return std::to_array<std::pair<std::string_view, Extension>>({
      {"SSE3", {"SSE3", sse4}}, {"SSSE3", {"SSSE3", sse4}}, {"SSE42", {"SSE4.2", sse4}},
      {"SSE4A", {"SSE4a", later}}, {"SSE4", {"SSE4.1", sse4}}, {"POPCNT", {"POPCNT", sse4}},
      {"CMPXCHG16B", {"CMPXCHG16B", sse4}}, {"RDTSCP", {"RDTSCP", sse4}}, {"AES", {"AES", sse4}},
      {"PCLMULQDQ", {"PCLMUL", sse4}},
      {"AVX512", {"AVX-512", later}}, {"AVX_VNNI", {"AVX-VNNI", later}}, {"AVX_GFNI", {"GFNI", later}},
      {"AVX2", {"AVX2", avx2}}, {"AVX", {"AVX", avx}}, {"XSAVE", {"XSAVE", avx}},
      {"BMI", {"BMI", avx2}}, {"FMA4", {"FMA4", later}}, {"FMA", {"FMA", avx2}}, {"F16C", {"F16C", avx2}},
      {"LZCNT", {"LZCNT", avx2}}, {"MOVBE", {"MOVBE", avx2}},
      {"RDRAND", {"RDRAND", later}}, {"RDSEED", {"RDSEED", later}}, {"ADOX_ADCX", {"ADX", later}},
      {"SHA", {"SHA", later}}, {"GFNI", {"GFNI", later}}, {"VAES", {"VAES", later}},
      {"VPCLMULQDQ", {"VPCLMULQDQ", later}}});
  // clang-format on
}();

}  // namespace

void recount_system_calls(Profile& profile) {
  Symbolizer files;
  std::vector<uint64_t> costs;
  for (Part& part : profile.parts) {
    const auto event = std::ranges::find(part.events, system_call_event);
    if (event == part.events.end() || !part.has_column("instr")) continue;
    for (Block& block : part.blocks) {
      const ElfFile* file = x86_file(files, profile.names[block.function.object]);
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
  Symbolizer files;
  for (const RanFunction& function : functions_that_ran(profiles)) {
    if (is_platform(owner_of({.object = function.key.object}))) continue;
    const ElfFile* file = x86_file(files, function.key.object);
    // Only in a static executable must glibc's functions be told by their names.
    if ((file == nullptr || file->is_static() || function.key.name.starts_with("std::")) &&
        is_platform(owner_of(function.key)))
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
                                                  const std::vector<const Profile*>& profiles,
                                                  bool may_lack_start) {
  std::map<std::string_view, std::vector<uint64_t>> addresses;
  for (const auto& [resolver, variant] : probe.choices) addresses[variant.object];
  for (const RanFunction& function : functions_that_ran(profiles)) {
    // The loader also chooses among whole libraries by the features.
    if (contains_any(function.key.object, {"/glibc-hwcaps/", "/haswell/"}) ||
        function.key.name.starts_with("__x86_get_cpu"))
      return std::nullopt;
    const auto known = addresses.find(function.key.object);
    const std::string_view name = file_name(function.key.object);
    if (known == addresses.end()) {
      // It is another glibc than was probed.
      if (starts_with_any(name, {"libc.so", "libm.so", "libmvec"})) return std::nullopt;
      continue;
    }
    for (const Record& record : function.records()) {
      if (record.kind == Record::Kind::self) known->second.push_back(record.place.position.address);
    }
  }
  for (auto& [object, all] : addresses) std::ranges::sort(all);
  const auto has_run = [&](const std::string& object, uint64_t address) {
    return std::ranges::binary_search(addresses.at(object), address);
  };
  std::set<std::string> used;
  bool has_seen_start = may_lack_start;
  for (const auto& [name, choice] : probe.choices) {
    if (has_run(choice.object, choice.address)) used.insert(name);
    // The resolvers run before `main`, so a profile without any is of only a part of its run.
    has_seen_start = has_seen_start || has_run(choice.object, resolver_of(name));
  }
  return has_seen_start ? std::optional(used) : std::nullopt;
}

std::set<std::string> choices_that_matter(const Probe& probe, std::set<std::string> used,
                                          const std::vector<const Profile*>& profiles) {
  std::map<FunctionKey, uint64_t> costs;
  std::map<std::string, FunctionKey> functions;
  std::multimap<uint64_t, std::string> entries;
  for (const std::string& name : used) entries.emplace(probe.choices.at(name).address, name);
  uint64_t total = 0;
  for (const RanFunction& function : functions_that_ran(profiles)) {
    if (owner_of({.object = function.key.object}) == Owner::loader) continue;
    uint64_t& cost = costs[function.key];
    for (const Record& record : function.records()) {
      if (record.kind != Record::Kind::self) continue;
      cost += record.costs[0];
      total += record.costs[0];
      for (auto [entry, end] = entries.equal_range(record.place.position.address); entry != end;
           ++entry) {
        if (probe.choices.at(entry->second).object == function.key.object)
          functions[entry->second] = function.key;
      }
    }
  }
  const auto is_one_of = [&](const Variant& choice, const char* names) {
    return std::ranges::any_of(split(names, " "), [&](const std::string& name) {
      return choice == value_or_empty(probe.selection, name);
    });
  };
  std::erase_if(used, [&](const std::string& name) {
    const Variant& choice = probe.choices.at(name);
    // These are exact, and a hash table of libstdc++ uses them as it grows.
    if (file_name(choice.object).starts_with("libm") && !is_one_of(choice, "floor ceil"))
      return false;
    constexpr uint64_t least = 1000;
    return !functions.contains(name) ||
           (!is_one_of(choice, "memcmp") && costs[functions[name]] < std::max(total / 10, least));
  });
  return used;
}

std::optional<IllegalInstruction> illegal_under(const CpuModel& model,
                                                const std::vector<const Profile*>& profiles,
                                                const std::vector<Crash>& crashes) {
  Symbolizer files;
  const std::vector<RanFunction> functions = functions_that_ran(profiles);
  for (const Crash& crash : crashes) {
    if (extension_of(crash.unknown_instruction).generation > model.generation)
      return death_by(crash, functions, files);
  }
  // The least by its place, so that the order of the blocks does not matter.
  std::optional<IllegalInstruction> least;
  const auto order = [](std::string_view object, uint64_t address) {
    return std::tuple(is_machine(owner_of({.object = object})), object, address);
  };
  for (const RanFunction& function : functions) {
    const ElfFile* file = x86_file(files, function.key.object);
    if (file == nullptr || is_tooling(owner_of({.object = function.key.object}))) continue;
    for (const Record& record : function.records()) {
      const uint64_t address = record.place.position.address;
      const Extension extension = extension_of(file->code_at(address));
      if (extension.generation <= model.generation ||
          (least && order(least->object, least->address) <= order(function.key.object, address)))
        continue;
      least = {
          std::string(extension.name),
          {std::string(function.key.name),
           {shown_path(function.profile.names[record.place.file]), record.place.position.line}},
          std::string(function.key.object),
          address};
    }
  }
  return least;
}

Extension extension_of(std::string_view code) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  // Compilers use TZCNT where BSF, which an older processor takes it for, gives the same.
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_TZCNT, ZYAN_FALSE);
  // Valgrind shows only the first bytes of an instruction that it does not know.
  std::array<char, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
  code.copy(bytes.data(), bytes.size());
  ZydisDecodedInstruction instruction;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, bytes.data(), bytes.size(),
                                                  &instruction)))
    return {};
  const std::string_view set = ZydisISASetGetString(instruction.meta.isa_set);
  for (const auto& [start, extension] : known_extensions) {
    if (set.starts_with(start)) return extension;
  }
  return {};
}

}  // namespace samegrind
