#include "symbols/plain_debug_file.h"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "symbols/compression.h"

namespace samegrind {

std::string plain_debug_file(const ElfFile& file, bool with_dwarf) {
  Elf64_Ehdr header;
  std::memcpy(&header, file.bytes().data(), sizeof header);
  std::vector<Elf64_Shdr> table(file.sections().size());
  const size_t table_size = table.size() * sizeof(Elf64_Shdr);
  if (file.bytes().substr(header.e_shoff).copy(reinterpret_cast<char*>(table.data()), table_size) !=
      table_size)
    throw file.damaged("its section table is bad");

  // What the program headers point at stays where it is. Sections keep their numbers.
  uint64_t fixed = header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr);
  for (size_t i = 0; i < table.size(); ++i) {
    if ((table[i].sh_flags & SHF_ALLOC) != 0 && !file.sections()[i].bytes.empty())
      fixed = std::max(fixed, table[i].sh_offset + table[i].sh_size);
  }
  std::string copy(file.bytes().substr(0, fixed));
  const auto align = [&] { copy.resize((copy.size() + 7) / 8 * 8); };
  for (size_t i = 0; i < table.size(); ++i) {
    const Section& section = file.sections()[i];
    if ((section.flags & SHF_ALLOC) != 0 || section.bytes.empty()) continue;
    if (!with_dwarf &&
        (section.name.starts_with(".debug_") || section.name.starts_with(".zdebug_") ||
         section.name == ".gnu_debugaltlink")) {
      table[i] = {};
      continue;
    }
    // One that its name marks as compressed has to stay so.
    const StoredSection stored =
        (section.flags & SHF_COMPRESSED) != 0
            ? stored_form(file, section)
            : StoredSection{section.bytes, Compression::none, section.bytes.size()};
    align();
    table[i].sh_offset = copy.size();
    table[i].sh_size = stored.size;
    table[i].sh_flags &= ~uint64_t{SHF_COMPRESSED};
    copy.resize(copy.size() + stored.size);
    if (!unpack(stored, &copy[table[i].sh_offset], [](uint64_t /*ready*/) {}))
      throw file.damaged(fmt::format("{} does not decompress", section.name));
  }
  align();
  header.e_shoff = copy.size();
  std::memcpy(copy.data(), &header, sizeof header);
  return copy.append(reinterpret_cast<const char*>(table.data()), table_size);
}

}  // namespace samegrind
