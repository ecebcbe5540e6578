#include "symbols/entry_walker.h"

#include <dwarf.h>

namespace samegrind {
namespace {

constexpr int variable = -1;
constexpr size_t common_codes = 2048;

}  // namespace

ByteReader EntryWalker::start(Dwarf_Die& root) {
  const auto* at = static_cast<const char*>(root.addr);
  if (root.cu != unit_) {
    unit_ = nullptr;
    Dwarf* dwarf = dwarf_cu_getdwarf(root.cu);
    const Dwarf_Off within = dwarf_cuoffset(&root);
    const Dwarf_Off begin = dwarf_dieoffset(&root) - within;
    Dwarf_Off end = 0;
    Dwarf_Die last;
    // libdw does not hold a unit's length against its section, but does an entry's offset.
    if (dwarf_next_unit(dwarf, begin, &end, nullptr, &version_, nullptr, &address_size_,
                        &offset_size_, nullptr, nullptr) != 0 ||
        end <= begin || dwarf_offdie(dwarf, end - 1, &last) == nullptr) {
      throw DwarfError("a unit reaches past the end of its section");
    }
    unit_ = root.cu;
    unit_bytes_ = {at - within, end - begin};
    shapes_.clear();
    common_shapes_.clear();
  }
  ByteReader in(unit_bytes_);
  in.take(static_cast<uint64_t>(at - unit_bytes_.data()));
  return in;
}

std::optional<Entry> EntryWalker::next(ByteReader& in) {
  const Dwarf_Die die{.addr = const_cast<char*>(in.position()), .cu = unit_};
  const uint64_t code = in.unsigned_leb();
  if (code == 0) return std::nullopt;
  const bool known = code < common_shapes_.size() && common_shapes_[code] != nullptr;
  const EntryShape& shape = known ? *common_shapes_[code] : shape_of(code, die);
  const char* values = in.position();
  if (shape.size != variable) {
    in.take(static_cast<uint64_t>(shape.size));
  } else {
    for (const EntryShape::Attribute& attribute : shape.attributes) skip_value(attribute, in);
  }
  return Entry{die, shape, {values, in.position()}};
}

void EntryWalker::skip_children(const Entry& parent, ByteReader& in) {
  for (size_t depth = jump_to_sibling(parent, in) ? 0 : 1; depth > 0 && !in.empty();) {
    const std::optional<Entry> entry = next(in);
    if (!entry) {
      --depth;
    } else if (entry->shape.has_children && !jump_to_sibling(*entry, in)) {
      ++depth;
    }
  }
}

bool EntryWalker::jump_to_sibling(const Entry& entry, ByteReader& in) const {
  if (!entry.shape.ends_with_sibling) return false;
  const uint64_t sibling = ByteReader(entry.values.substr(entry.values.size() - 4)).fixed(4);
  // One that points backwards wraps around, and so is past the end.
  in.take(sibling - static_cast<uint64_t>(in.position() - unit_bytes_.data()));
  return true;
}

void EntryWalker::skip_value(const EntryShape::Attribute& attribute, ByteReader& in) const {
  int size = attribute.size;
  uint64_t form = attribute.form;
  while (form == DW_FORM_indirect) {
    form = in.unsigned_leb();
    size = size_of(static_cast<unsigned>(form));
  }
  if (size != variable) {
    in.take(static_cast<uint64_t>(size));
  } else if (form == DW_FORM_string) {
    in.c_string();
  } else if (form == DW_FORM_exprloc || form == DW_FORM_block) {
    in.take(in.unsigned_leb());
  } else if (form == DW_FORM_block1 || form == DW_FORM_block2 || form == DW_FORM_block4) {
    in.take(in.fixed(form == DW_FORM_block1 ? 1 : 2 + 2 * uint64_t{form == DW_FORM_block4}));
  } else {
    in.unsigned_leb();
  }
}

const EntryShape& EntryWalker::shape_of(uint64_t code, Dwarf_Die die) {
  if (const auto it = shapes_.find(code); it != shapes_.end()) return it->second;
  EntryShape shape{.tag = dwarf_tag(&die)};
  if (shape.tag == DW_TAG_invalid) throw DwarfError("an entry has an unknown abbreviation");
  shape.has_children = dwarf_abbrevhaschildren(die.abbrev) != 0;
  EntryShape::Attribute attribute;
  while (dwarf_getabbrevattr_data(die.abbrev, shape.attributes.size(), &attribute.name,
                                  &attribute.form, &attribute.implicit, nullptr) == 0) {
    attribute.size = size_of(attribute.form);
    shape.size = shape.size == variable || attribute.size == variable ? variable
                                                                      : shape.size + attribute.size;
    shape.has_code =
        shape.has_code || attribute.name == DW_AT_low_pc || attribute.name == DW_AT_ranges;
    shape.ends_with_sibling = attribute.name == DW_AT_sibling && attribute.form == DW_FORM_ref4;
    shape.attributes.push_back(attribute);
  }
  const EntryShape& kept = shapes_[code] = std::move(shape);
  if (code < common_codes) {
    if (code >= common_shapes_.size()) common_shapes_.resize(code + 1);
    common_shapes_[code] = &kept;
  }
  return kept;
}

int EntryWalker::size_of(unsigned form) const {
  // clang-format off
  switch (form) {
    case DW_FORM_flag_present: case DW_FORM_implicit_const:
      return 0;
    case DW_FORM_data1: case DW_FORM_ref1: case DW_FORM_flag: case DW_FORM_strx1: case DW_FORM_addrx1:
      return 1;
    case DW_FORM_data2: case DW_FORM_ref2: case DW_FORM_strx2: case DW_FORM_addrx2:
      return 2;
    case DW_FORM_strx3: case DW_FORM_addrx3:
      return 3;
    case DW_FORM_data4: case DW_FORM_ref4: case DW_FORM_ref_sup4: case DW_FORM_strx4: case DW_FORM_addrx4:
      return 4;
    case DW_FORM_data8: case DW_FORM_ref8: case DW_FORM_ref_sup8: case DW_FORM_ref_sig8:
      return 8;
    case DW_FORM_data16:
      return 16;
    case DW_FORM_addr:
      return address_size_;
    case DW_FORM_ref_addr:
      return version_ == 2 ? address_size_ : offset_size_;
    case DW_FORM_strp: case DW_FORM_line_strp: case DW_FORM_strp_sup: case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt: case DW_FORM_GNU_strp_alt:
      return offset_size_;
    case DW_FORM_string: case DW_FORM_exprloc: case DW_FORM_indirect:
    case DW_FORM_block: case DW_FORM_block1: case DW_FORM_block2: case DW_FORM_block4:
    case DW_FORM_sdata: case DW_FORM_udata: case DW_FORM_ref_udata: case DW_FORM_strx: case DW_FORM_addrx:
    case DW_FORM_loclistx: case DW_FORM_rnglistx: case DW_FORM_GNU_addr_index: case DW_FORM_GNU_str_index:
      return variable;
    default:
      throw DwarfError("an attribute has an unknown form");
  }
  // clang-format on
}

}  // namespace samegrind
