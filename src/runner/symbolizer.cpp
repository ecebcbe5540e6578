#include "runner/symbolizer.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include <map>
#include <mutex>

#include "base/files.h"
#include "symbols/demangle.h"
#include "symbols/describe.h"

namespace samegrind {

struct Symbolizer::Object {
  std::string path;
  Lazy<std::optional<ElfFile>> file;
  std::once_flag opened;
  std::unique_ptr<Binary> binary;
  std::string failure;
  /// One for each function of the symbol table.
  std::vector<Lazy<std::optional<FunctionSource>>> sources;
  /// No task is spawned while a session is in use, so a worker cannot re-enter its own.
  tbb::enumerable_thread_specific<std::unique_ptr<Session>> sessions;

  Session& session() {
    std::unique_ptr<Session>& own = sessions.local();
    if (!own) own = std::make_unique<Session>(*binary);
    return *own;
  }
};

struct Symbolizer::State {
  std::mutex mutex;
  std::map<std::string, Object, std::less<>> objects;
};

namespace {

/// The symbols that a function's costs lie in.
std::vector<const SymbolTable::Function*> symbols_of(const Binary& binary, const FunctionKey& key,
                                                     const FunctionTally& tally) {
  std::vector<const SymbolTable::Function*> symbols;
  for (const auto& [site, costs] : tally.sites) {
    if (!symbols.empty() && symbols.back()->range.contains(site.address)) continue;
    if (const auto* symbol = binary.symbols().find(site.address)) symbols.push_back(symbol);
  }
  if (tally.sites.empty() || tally.sites.rbegin()->first.address != 0) return symbols;
  // The suite has turned addresses off, which leaves the name.
  for (const SymbolTable::Function& symbol : binary.symbols().functions()) {
    const auto is_it = [&](const ElfSymbol& alias) { return demangle(alias.name) == key.name; };
    if (std::any_of(symbol.names.begin(), symbol.names.end(), is_it)) symbols.push_back(&symbol);
  }
  return symbols;
}

}  // namespace

Symbolizer::Symbolizer() : state_(std::make_unique<State>()) {}

Symbolizer::~Symbolizer() = default;

const ElfFile* Symbolizer::file(std::string_view object) {
  const std::optional<ElfFile>& file = object_of(object).file.get([&]() -> std::optional<ElfFile> {
    try {
      return ElfFile(std::string(object));
    } catch (const Error&) {
      return std::nullopt;
    }
  });
  return file ? &*file : nullptr;
}

const Binary* Symbolizer::binary(std::string_view object) {
  Object& entry = object_of(object);
  std::call_once(entry.opened, [&] {
    try {
      entry.binary = std::make_unique<Binary>(entry.path);
      entry.sources = decltype(entry.sources)(entry.binary->symbols().functions().size());
    } catch (const Error& error) {
      entry.failure = error.what();
    }
  });
  return entry.binary.get();
}

std::optional<Origin> Symbolizer::locate(std::string_view object, uint64_t address) {
  const Binary* index = binary(object);
  if (index == nullptr) return std::nullopt;
  try {
    std::optional<Origin> origin = origin_of(object_of(object).session(), address);
    if (origin) origin->source.file = shown_path(origin->source.file);
    return origin;
  } catch (const Error& error) {
    index->info().add_problem(error.what());
    return std::nullopt;
  }
}

Sources Symbolizer::sources_of(const Tally& own) {
  Sources sources;
  std::vector<Sources::iterator> entries;
  for (const auto& [key, tally] : own.functions) {
    if (binary(key.object) != nullptr) entries.push_back(sources.try_emplace(key).first);
  }
  tbb::parallel_for(size_t{0}, entries.size(), [&](size_t i) {
    auto& [key, found] = *entries[i];
    Object& object = object_of(key.object);
    for (const auto* symbol : symbols_of(*object.binary, key, own.functions.at(key))) {
      if (const FunctionSource* source = source_of(object, *symbol)) found.push_back(source);
    }
  });
  return sources;
}

Strings Symbolizer::problems(std::string_view object) {
  if (const Binary* index = binary(object)) return index->info().problems();
  return {object_of(object).failure};
}

Symbolizer::Object& Symbolizer::object_of(std::string_view path) {
  const std::lock_guard lock(state_->mutex);
  const auto [it, is_new] = state_->objects.try_emplace(std::string(path));
  if (is_new) it->second.path = path;
  return it->second;
}

const FunctionSource* Symbolizer::source_of(Object& object, const SymbolTable::Function& function) {
  const auto index = static_cast<size_t>(&function - object.binary->symbols().functions().data());
  const auto& source = object.sources[index].get([&]() -> std::optional<FunctionSource> {
    try {
      return describe_function(object.session(), function);
    } catch (const Error& error) {
      object.binary->info().add_problem(error.what());
      return std::nullopt;
    }
  });
  return source ? &*source : nullptr;
}

}  // namespace samegrind
