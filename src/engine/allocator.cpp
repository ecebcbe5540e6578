#include "engine/allocator.h"

#include <functional>

#include "base/keys.h"
#include "engine/libraries.h"
#include "engine/own_code.h"
#include "engine/symbolizer.h"
#include "model/function_names.h"
#include "symbols/elf_file.h"

namespace samegrind {
namespace {

enum class HeapCall { none, request, other };

/// Without a symbol's version, and without what each allocator puts before the standard names.
std::string_view plain_heap_name(std::string_view name) {
  name = without_clone_suffix(without_version(name));
  for (const std::string_view prefix :
       {"__rustc::", "__GI_", "__libc_", "_rjem_", "je_", "tc_", "__wrap_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return name;
}

HeapCall heap_call_of(const FunctionKey& function) {
  static const Strings requests = {
      "malloc",         "calloc",           "realloc", "reallocarray", "memalign", "aligned_alloc",
      "posix_memalign", "__posix_memalign", "valloc",  "pvalloc",      "mallocx",  "rallocx"};
  static const Strings others = {"free", "cfree", "dallocx", "sdallocx", "free_sized"};
  const std::string_view name = plain_heap_name(function.name);
  if (is_among(name, requests)) return HeapCall::request;
  if (is_among(name, others) || name.starts_with("operator delete")) return HeapCall::other;
  // Placement new only returns its argument.
  if (name.starts_with("operator new"))
    return name.ends_with(", void*)") ? HeapCall::none : HeapCall::request;
  if (starts_with_any(name, {"__rust_", "__rdl_", "__rg_"})) {
    if (name.ends_with("_dealloc")) return HeapCall::other;
    const bool asks =
        name.ends_with("_alloc") || name.ends_with("_alloc_zeroed") || name.ends_with("_realloc");
    return asks ? HeapCall::request : HeapCall::none;
  }
  const bool in_library =
      starts_with_any(file_name(function.object), {"libjemalloc", "libmimalloc", "libtcmalloc"});
  const bool asks = name.starts_with("mi_") &&
                    contains_any(name, {"alloc", "_new", "dup", "memalign"}) &&
                    !contains_any(name, {"_size", "heap_new", "_init", "_stat"});
  if (asks &&
      (in_library || contains_any(name, {"malloc", "calloc", "zalloc", "realloc", "mi_new"})))
    return HeapCall::request;
  // An allocator's library may replace these too.
  if (in_library && (name == "strdup" || name == "strndup")) return HeapCall::request;
  return in_library || name.starts_with("mi_free") ? HeapCall::other : HeapCall::none;
}

/// The slow paths of jemalloc and mimalloc. Other code only calls them if the quick ones are
/// inlined.
bool is_allocator_internal(std::string_view name) {
  return starts_with_any(plain_heap_name(name), {"malloc_default", "_mi_malloc_generic"});
}

}  // namespace

bool is_allocator(const FunctionKey& function) { return heap_call_of(function) != HeapCall::none; }

AllocatorCalls::AllocatorCalls(const Tally& tally) : tally_(tally) {
  std::map<FunctionKey, std::vector<std::pair<FunctionKey, uint64_t>>> callers;
  for (const auto& [key, function] : tally.functions) {
    for (const auto& [callee, call] : function.calls) {
      if (callee != key) callers[callee].emplace_back(key, call.count);
    }
  }
  const std::function<double(const FunctionKey&)> find = [&](const FunctionKey& key) {
    const auto [known, is_new] = inside_.try_emplace(key, is_allocator(key) ? 1 : 0);
    if (!is_new || known->second == 1) return known->second;
    double inside = 0;
    double all = 0;
    for (const auto& [caller, count] : callers[key]) {
      inside += static_cast<double>(count) * find(caller);
      all += static_cast<double>(count);
    }
    return known->second = all > 0 ? inside / all : 0;
  };
  for (const auto& [key, function] : tally.functions) find(key);
}

double AllocatorCalls::share_inside(const FunctionKey& function) const {
  return value_or_empty(inside_, function);
}

double AllocatorCalls::requests(const FunctionKey& caller, const FunctionKey& callee,
                                uint64_t count) const {
  if (share_inside(callee) < 1 || owner_of(caller) == Owner::loader ||
      heap_call_of(callee) != HeapCall::request)
    return 0;
  return static_cast<double>(count) * (1 - share_inside(caller));
}

std::string AllocatorCalls::why_uncountable(const OwnCode& own, Symbolizer& symbolizer) const {
  for (const auto& [key, function] : tally_.functions) {
    for (const auto& [callee, call] : function.calls) {
      if (is_allocator_internal(callee.name) && share_inside(key) == 0)
        return "the allocator is inlined into " + std::string(key.name) +
               "; build without link-time optimisation";
    }
  }
  for (const std::string& object : own.objects) {
    const ElfFile* file = symbolizer.file(object);
    if (file == nullptr) continue;
    const std::string name(file_name(object));
    if (is_go_program(*file)) return name + " is a Go program, whose runtime has a heap of its own";
    if (file->section(".symtab") != nullptr) continue;
    const Section* constants = file->section(".rodata");
    const bool has_allocator =
        file->is_static() ||
        (constants != nullptr && contains_any(constants->bytes, {"<jemalloc>", "mimalloc: "}));
    if (has_allocator)
      return name + " has its allocator linked in and is stripped; keep its symbols";
  }
  return "";
}

}  // namespace samegrind
