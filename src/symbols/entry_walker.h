// Steps through a unit's entries by hand, for a measured gain. libdw looks an entry's abbreviation
// up again, under a lock, for every question about it, and most entries only need to be passed by.
// Abbreviations, references, addresses and range lists are still libdw's to read.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "symbols/byte_reader.h"

namespace samegrind {

/// What all the entries with one abbreviation have in common.
struct EntryShape {
  struct Attribute {
    unsigned name = 0;
    unsigned form = 0;
    /// In bytes; negative if the value tells its own.
    int size = 0;
    /// The value of a `DW_FORM_implicit_const`.
    int64_t implicit = 0;
  };

  int tag = 0;
  bool has_children = false;
  bool has_code = false;
  std::vector<Attribute> attributes;
  /// Of all the attributes; negative if it varies.
  int size = 0;
  /// Whether the last attribute is a four-byte `DW_AT_sibling`, as gcc writes it.
  bool ends_with_sibling = false;
};

struct Entry {
  Dwarf_Die die;
  const EntryShape& shape;
  /// The bytes of its attributes.
  std::string_view values;
};

/// For one unit at a time. Its functions throw `DwarfError`.
class EntryWalker {
 public:
  /// Visits the entries below `root` in the order of the file. `visit` gets an entry and the state
  /// of its parent, and returns the state for its children, or nothing to pass them by.
  template <typename State, typename Visit>
  void walk(Dwarf_Die root, State state, Visit visit) {
    ByteReader in = start(root);
    std::vector<State> open;
    if (const std::optional<Entry> top = next(in); top && top->shape.has_children)
      open.push_back(state);
    while (!open.empty() && !in.empty()) {
      const std::optional<Entry> entry = next(in);
      if (!entry) {
        open.pop_back();
        continue;
      }
      const std::optional<State> inside = visit(*entry, open.back());
      if (!entry->shape.has_children) continue;
      inside ? open.push_back(*inside) : skip_children(*entry, in);
    }
  }

  /// Gives `take` each attribute, as libdw's `dwarf_form*` functions want it, and its shape.
  template <typename Take>
  void for_each_attribute(const Entry& entry, Take take) const {
    ByteReader in(entry.values);
    for (const EntryShape::Attribute& attribute : entry.shape.attributes) {
      auto* value = reinterpret_cast<unsigned char*>(const_cast<char*>(in.position()));
      take(Dwarf_Attribute{attribute.name, attribute.form, value, unit_}, attribute);
      skip_value(attribute, in);
    }
  }

 private:
  ByteReader start(Dwarf_Die& root);
  /// Nothing for the mark that ends a list of children.
  std::optional<Entry> next(ByteReader& in);
  void skip_children(const Entry& parent, ByteReader& in);
  bool jump_to_sibling(const Entry& entry, ByteReader& in) const;
  void skip_value(const EntryShape::Attribute& attribute, ByteReader& in) const;
  const EntryShape& shape_of(uint64_t code, Dwarf_Die die);
  [[nodiscard]] int size_of(unsigned form) const;

  Dwarf_CU* unit_ = nullptr;
  std::string_view unit_bytes_;
  uint8_t address_size_ = 0;
  uint8_t offset_size_ = 0;
  Dwarf_Half version_ = 0;
  std::unordered_map<uint64_t, EntryShape> shapes_;
  /// The same by code, for the low ones that compilers use.
  std::vector<const EntryShape*> common_shapes_;
};

}  // namespace samegrind
