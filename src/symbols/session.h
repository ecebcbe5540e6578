#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "symbols/binary.h"

namespace samegrind {

class DwarfHandle;

/// Its strings live as long as the `Binary`. What is unknown is empty or 0.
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
  /// The address has no line, so the first frame has that of its function's declaration.
  bool from_declaration = false;
  bool operator==(const Location&) const = default;
};

/// One worker's way into a `Binary`, with its own libdw handle. One thread may use it at a time.
class Session {
 public:
  explicit Session(const Binary& binary);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] const Binary& binary() const { return binary_; }

  /// Valid until the next call.
  const Location& lookup(uint64_t address);

  /// Of the function that holds the address; nothing if DWARF does not describe it.
  std::optional<Declaration> declaration_at(uint64_t address);
  /// The compiler that made the code at the address.
  std::string_view producer_at(uint64_t address);

  /// Looks at one address of each line span in the range, and gives `visit` each distinct stack of
  /// inlined calls that it meets, outermost first.
  void sweep(AddressRange range, const std::function<void(std::span<const Declaration>)>& visit);

 private:
  DwarfHandle& dwarf();
  const Unit* unit_at(uint64_t address);
  const LineTable& lines_of(const Unit& unit);
  const DwarfFunction* function_at(const Unit& unit, uint64_t address);
  const InlineTree& tree_of(const Unit& unit, const DwarfFunction& function);
  const Declaration& declaration_of(const Unit& unit, const DwarfFunction& function);

  const Binary& binary_;
  std::unique_ptr<DwarfHandle> dwarf_;
  Location location_;
};

}  // namespace samegrind
