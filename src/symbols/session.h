#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "symbols/binary.h"
#include "symbols/index.h"

namespace samegrind {

// The symbolizer's answers. Their strings live as long as the `Binary`; what is unknown is empty or
// 0.

struct Frame {
  std::string_view function;
  std::string_view file;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t discriminator = 0;
  bool operator==(const Frame&) const = default;
};

struct Location {
  /// The innermost inlined call first, the function that owns the address last. Never empty.
  std::vector<Frame> frames;
  /// The address has no line, so its frame has that of the function's declaration.
  bool from_declaration = false;
};

/// None of these changes an answer.
struct CacheOptions {
  /// Try the last line span, and its successor, before searching.
  bool last_span = true;
  /// How many whole answers to keep, for addresses that repeat.
  size_t stacks = 256;
  /// Keep nothing, not even the units that were read, so that memory stays flat. For addresses in
  /// ascending order: any other reads units again and again.
  bool one_pass = false;
};

struct CacheCount {
  uint64_t hits = 0;
  uint64_t misses = 0;

  bool count(bool hit) {
    ++(hit ? hits : misses);
    return hit;
  }
};

struct CacheCounts {
  CacheCount span;
  CacheCount stack;
};

/// One worker's way into a `Binary`, with its own libdw handle and caches. One thread may use it at
/// a time. Any call throws an input error if it meets damaged DWARF.
class Session {
 public:
  explicit Session(const Binary& binary, CacheOptions options = {});
  ~Session();

  [[nodiscard]] const Binary& binary() const { return binary_; }
  [[nodiscard]] const CacheCounts& counts() const { return counts_; }

  /// Reads a unit's lines and functions into the shared index. Look-ups do that when they need to.
  void load(const CompileUnit& unit);

  /// Valid until the next call.
  const Location& lookup(uint64_t address);

  /// The statement rows that share the address's line span with the row that `lookup` gives.
  std::vector<Frame> candidates(uint64_t address);
  /// All the names of the function that owns the address.
  std::vector<Alias> aliases(uint64_t address);

  /// Of the function that holds the address; nothing if DWARF does not describe it.
  std::optional<Declaration> declaration_at(uint64_t address);
  /// The source name of the innermost inlined function at the address; empty if there is none.
  std::string_view inlined_name_at(uint64_t address);
  /// The compiler that made the code at the address.
  std::string_view producer_at(uint64_t address);
  /// Whether DWARF knows the code for a compiler's, rather than written in assembly.
  bool is_compiled(uint64_t address);

  /// Looks at one address of each line span in a function, and gives `visit` each distinct stack of
  /// inlined calls that it meets, outermost first. It adds nothing to any cache or to the index.
  void sweep(AddressRange range, const std::function<void(std::span<const Declaration>)>& visit);

 private:
  /// What the last look-up found. A field is only used for an address inside its range.
  struct Cursor {
    const Span* unit_span = nullptr;
    const CompileUnit* unit = nullptr;
    const LineTable* lines = nullptr;
    const Span* line = nullptr;
    const Span* top_function = nullptr;
    const Span* symbol = nullptr;
  };

  struct Remembered {
    std::optional<uint64_t> address;
    Location location;
  };

  DwarfHandle& dwarf();
  void resolve(uint64_t address, Location& location);
  void add_inlined_frames(const InlineTree& tree, uint64_t address, Location& location);
  Frame frame_at(const LineRow& row);

  /// Moves the cursor to the unit that owns the address, and returns false if there is none. In one
  /// pass or without `keep`, a unit that is not in the shared index yet is read into a private
  /// copy.
  bool enter_unit(uint64_t address, bool keep = true);
  const LineTable& lines();
  const Span* line_at(uint64_t address);
  const DwarfFunction* function_at(uint64_t address);
  const SymbolTable::Function* symbol_at(uint64_t address);
  const InlineTree& tree_of(const DwarfFunction& function);
  const Declaration& declaration_of(const DwarfFunction& function);

  const Binary& binary_;
  CacheOptions options_;
  CacheCounts counts_;
  std::unique_ptr<DwarfHandle> dwarf_;
  Cursor cursor_;
  std::unique_ptr<CompileUnit> private_unit_;
  std::vector<Remembered> stacks_;
  Location location_;
};

struct SymbolStatistics {
  size_t units = 0;
  size_t loaded_units = 0;
  size_t symbols = 0;
  /// In the loaded units.
  size_t functions = 0;
  size_t spans = 0;
  size_t inlined_calls = 0;
  size_t sessions = 0;
  CacheCounts caches;
};

/// One session of a binary for each worker that asks.
class SessionPool {
 public:
  explicit SessionPool(const Binary& binary, CacheOptions options = {});
  ~SessionPool();

  /// The calling thread's. Do not wait for tasks while using it: the thread could take up one that
  /// uses it too.
  Session& local();

  /// Reads the units that the wanted ranges touch, and no others, in parallel.
  void load(std::span<const AddressRange> ranges);

  /// Not while other threads use their sessions.
  [[nodiscard]] SymbolStatistics statistics() const;

 private:
  struct Sessions;

  const Binary& binary_;
  CacheOptions options_;
  std::unique_ptr<Sessions> sessions_;
};

}  // namespace samegrind
