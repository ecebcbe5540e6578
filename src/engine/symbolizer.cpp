#include "engine/symbolizer.h"

#include <fmt/format.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "base/files.h"
#include "engine/own_code.h"
#include "symbols/address_table.h"
#include "symbols/demangle.h"

namespace samegrind {

/// The reader of one binary.
struct Symbolizer::Reader {
  Reader(const std::string& path, DebugSearch search)
      : binary(path, std::move(search)), sources(binary.symbols().functions().size()) {}

  /// What `read` returns; or nothing, and then the error is one of the binary's problems.
  template <typename Read>
  auto attempt(Read read) -> decltype(read()) {
    try {
      return read();
    } catch (const Error& error) {
      binary.info().add_problem(error.what());
      return {};
    }
  }

  const FunctionSource* source_of(const SymbolTable::Function& function) {
    const auto index = static_cast<size_t>(&function - binary.symbols().functions().data());
    const auto describe = [&] {
      return std::optional<FunctionSource>(describe_function(sessions.local(), function));
    };
    const auto& source = sources[index].get([&] { return attempt(describe); });
    return source ? &*source : nullptr;
  }

  Binary binary;
  SessionPool sessions{binary};
  AddressTable addresses{binary, sessions};
  /// One for each function of the symbol table.
  std::vector<Lazy<std::optional<FunctionSource>>> sources;
};

struct Symbolizer::Object {
  Lazy<std::optional<ElfFile>> file;
  std::once_flag opened;
  std::unique_ptr<Reader> reader;
  std::string failure;
};

namespace {

/// The symbols that a function's costs lie in.
std::vector<const SymbolTable::Function*> symbols_of(const Binary& binary, const FunctionKey& key,
                                                     const FunctionTally& tally) {
  std::vector<const SymbolTable::Function*> symbols;
  uint64_t highest = 0;
  for (const auto& [site, costs] : tally.sites) {
    highest = site.address;
    if (!symbols.empty() && symbols.back()->range.contains(site.address)) continue;
    if (const auto* symbol = binary.symbols().find(site.address)) symbols.push_back(symbol);
  }
  if (tally.sites.empty() || highest != 0) return symbols;
  // The suite has turned addresses off, which leaves the name.
  for (const SymbolTable::Function& symbol : binary.symbols().functions()) {
    const auto is_it = [&](const ElfSymbol& alias) { return demangle(alias.name) == key.name; };
    if (std::ranges::any_of(symbol.names, is_it)) symbols.push_back(&symbol);
  }
  return symbols;
}

/// The same templates are inlined into thousands of cases, and their names are long.
const std::string& demangled_once(std::string_view name) {
  constexpr size_t most = 20'000;
  thread_local std::map<Digest, std::string> known;
  const Digest key = digest_of(name);
  if (const auto found = known.find(key); found != known.end()) return found->second;
  if (known.size() == most) known.clear();
  return known[key] = demangle(name);
}

}  // namespace

const StackFrame* users_frame(const std::vector<StackFrame>& stack) {
  const auto it = std::ranges::find_if(stack, [](const StackFrame& frame) {
    return frame.source.line != 0 && !is_dependency(owner_of({.file = frame.source.file}));
  });
  return it != stack.end() ? &*it : nullptr;
}

Symbolizer::Symbolizer(Cache cache) : cache_(std::move(cache)) {}
Symbolizer::~Symbolizer() = default;

const ElfFile* Symbolizer::file(std::string_view object) {
  const std::optional<ElfFile>& file = object_of(object).file.get([&]() -> std::optional<ElfFile> {
    try {
      return ElfFile(std::string(object));
    } catch (const Error& error) {
      rethrow_if_machine(error);
      return std::nullopt;
    }
  });
  return file ? &*file : nullptr;
}

bool Symbolizer::is_program(std::string_view object) {
  const ElfFile* elf = file(object);
  return elf != nullptr && elf->is_program();
}

const Binary* Symbolizer::binary(std::string_view object) {
  const Reader* reader = reader_of(object);
  return reader != nullptr ? &reader->binary : nullptr;
}

std::optional<CodePlace> Symbolizer::locate(std::string_view object, uint64_t address,
                                            bool in_users_source) {
  const std::vector<StackFrame> stack = stack_at(object, address);
  if (stack.empty()) return std::nullopt;
  const StackFrame* frame = in_users_source ? users_frame(stack) : nullptr;
  if (frame == nullptr) frame = stack.data();
  return CodePlace{frame->source, frame != &stack.back() ? frame->function : ""};
}

std::vector<StackFrame> Symbolizer::stack_at(std::string_view object, uint64_t address) {
  if (!is_unchanged(object)) return {};
  std::vector<StackFrame> stack = raw_stack_at(object, address);
  for (StackFrame& frame : stack) frame.source.file = shown_path(normal_path(frame.source.file));
  return stack;
}

bool Symbolizer::is_unchanged(std::string_view object) {
  Reader* reader = reader_of(object);
  return reader != nullptr && reader->attempt([&] {
    reader->binary.info().require_unchanged();
    return true;
  });
}

std::string_view Symbolizer::producer_at(std::string_view object, uint64_t address) {
  Reader* reader = reader_of(object);
  if (reader == nullptr) return "";
  return reader->attempt([&] { return reader->sessions.local().producer_at(address); });
}

std::vector<StackFrame> Symbolizer::raw_stack_at(std::string_view object, uint64_t address) {
  Reader* reader = reader_of(object);
  if (reader == nullptr) return {};
  return reader->attempt([&] {
    const Location& location = reader->sessions.local().lookup(address);
    std::vector<StackFrame> stack;
    if (location.from_declaration || location.frames[0].line == 0) return stack;
    for (const Frame& frame : location.frames)
      stack.push_back({demangled_once(frame.function), {std::string(frame.file), frame.line}});
    return stack;
  });
}

uint64_t Symbolizer::code_size_at(std::string_view object, uint64_t address) {
  const Binary* index = binary(object);
  const auto* symbol = index != nullptr ? index->symbols().find(address) : nullptr;
  if (symbol == nullptr) return 0;
  uint64_t size = 0;
  for (const auto* piece : index->namesakes_of(symbol->names[0].name)) size += piece->range.size();
  return size;
}

std::optional<Symbolizer::LinesByFile> Symbolizer::lines_with_code(
    std::string_view object, const std::function<bool(std::string_view file)>& is_wanted) {
  Reader* reader = reader_of(object);
  if (reader == nullptr || reader->binary.units().units.empty()) return std::nullopt;
  return reader->attempt([&] {
    reader->binary.info().require_unchanged();
    reader->sessions.load(std::array{AddressRange{0, UINT64_MAX}});
    Session& session = reader->sessions.local();
    LinesByFile lines;
    for (const CompileUnit& unit : reader->binary.units().units) {
      session.load(unit);
      const LineTable& table = *unit.lines.peek();
      bool has_wanted = false;
      for (const std::string_view file : table.files().paths) {
        if (!is_wanted(file)) continue;
        lines.try_emplace(file);
        has_wanted = true;
      }
      if (!has_wanted) continue;
      for (const Span& span : table.spans()) {
        for (const Frame& frame : session.lookup(span.start).frames) {
          if (const auto it = lines.find(frame.file); it != lines.end())
            it->second.insert(frame.line);
        }
      }
    }
    return std::optional(lines);
  });
}

FunctionSources Symbolizer::sources_of(const Tally& own) {
  FunctionSources sources;
  std::vector<FunctionSources::iterator> entries;
  for (const auto& [key, tally] : own.functions) {
    if (binary(key.object) != nullptr) entries.push_back(sources.try_emplace(key).first);
  }
  tbb::parallel_for(size_t{0}, entries.size(), [&](size_t i) {
    auto& [key, found] = *entries[i];
    Reader& reader = *reader_of(key.object);
    for (const auto* symbol : symbols_of(reader.binary, key, own.functions.at(key))) {
      if (const FunctionSource* source = reader.source_of(*symbol)) found.push_back(source);
    }
  });
  return sources;
}

Locator Symbolizer::locator(bool in_users_source) {
  return [this, in_users_source](std::string_view object, uint64_t address) {
    return locate(object, address, in_users_source);
  };
}

Strings Symbolizer::problems(std::string_view object) {
  if (const Binary* index = binary(object)) return index->info().problems();
  return is_python_source(object) ? Strings() : Strings{object_of(object).failure};
}

Symbolizer::Object& Symbolizer::object_of(std::string_view path) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Object>& object = objects_[std::string(path)];
  if (!object) object = std::make_unique<Object>();
  return *object;
}

Symbolizer::Reader* Symbolizer::reader_of(std::string_view path) {
  Object& object = object_of(path);
  std::call_once(object.opened, [&] {
    try {
      object.reader = std::make_unique<Reader>(std::string(path), DebugSearch{.cache = cache_});
    } catch (const Error& error) {
      rethrow_if_machine(error);
      object.failure =
          path_exists(std::string(path)) ? error.what() : fmt::format("{} is missing", path);
    }
  });
  return object.reader.get();
}

ObjectOpinion Symbolizer::opinion_on(const std::string& object,
                                     std::span<const uint64_t> addresses) {
  Reader* reader = reader_of(object);
  if (reader == nullptr) return {.failure = object_of(object).failure};
  const auto is_folded = [reader](uint64_t address) {
    try {
      const std::vector<Alias> aliases = reader->sessions.local().aliases(address);
      return std::ranges::any_of(aliases, [&](const Alias& alias) {
        return alias.declaration != aliases[0].declaration ||
               (aliases.size() > 1 && alias.declaration.line == 0 &&
                !alias.declaration.file.empty());
      });
    } catch (const Error&) {
      return false;
    }
  };
  try {
    std::vector<const AddressFacts*> facts = reader->addresses.facts_of(addresses);
    reader->binary.info().require_unchanged();
    return {std::move(facts), "", reader->binary.info().problems(), is_folded};
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
}

}  // namespace samegrind
