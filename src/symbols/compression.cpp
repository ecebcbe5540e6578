// ISA-L inflates as fast as libdeflate, and unlike it can do so piece by piece.
#include "symbols/compression.h"

#include <elf.h>
#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

namespace samegrind {
namespace {

/// That of `.zdebug_` sections.
struct [[gnu::packed]] GnuHeader {
  char magic[4];
  uint64_t big_endian_size;
};

template <typename Header>
Header take_header(const ElfFile& file, std::string_view& bytes) {
  Header header;
  if (bytes.size() < sizeof header) throw file.damaged("a compression header is cut short");
  std::memcpy(&header, bytes.data(), sizeof header);
  bytes.remove_prefix(sizeof header);
  return header;
}

template <typename Header>
StoredSection with_elf_header(const ElfFile& file, std::string_view bytes) {
  const auto header = take_header<Header>(file, bytes);
  return {bytes, static_cast<Compression>(header.ch_type), header.ch_size};
}

bool inflate(const StoredSection& section, char* to,
             const std::function<void(uint64_t)>& progress) {
  constexpr uint64_t step = uint64_t{2} << 20U;
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_ZLIB;
  auto* const in = reinterpret_cast<uint8_t*>(const_cast<char*>(section.bytes.data()));
  auto* const out = reinterpret_cast<uint8_t*>(to);
  state->next_in = in;
  state->next_out = out;
  uint64_t read = 0;
  uint64_t written = 0;
  while (state->block_state != ISAL_BLOCK_FINISH) {
    state->avail_in =
        static_cast<uint32_t>(std::min<uint64_t>(section.bytes.size() - read, INT32_MAX));
    state->avail_out = static_cast<uint32_t>(std::min(section.size - written, step));
    if (isal_inflate(state.get()) != ISAL_DECOMP_OK) return false;
    const uint64_t before = read + written;
    Mapping::release_file_pages(
        {section.bytes.data() + read, reinterpret_cast<char*>(state->next_in)});
    read = static_cast<uint64_t>(state->next_in - in);
    written = static_cast<uint64_t>(state->next_out - out);
    if (read + written == before && state->block_state != ISAL_BLOCK_FINISH) return false;
    progress(written);
  }
  return written == section.size;
}

}  // namespace

bool is_compressed(const Section& section) {
  return (section.flags & SHF_COMPRESSED) != 0 || section.name.starts_with(".zdebug_");
}

StoredSection stored_form(const ElfFile& file, const Section& section) {
  StoredSection stored{section.bytes, Compression::none, section.bytes.size()};
  if (!is_compressed(section)) return stored;
  if ((section.flags & SHF_COMPRESSED) == 0) {
    stored.size = __builtin_bswap64(take_header<GnuHeader>(file, stored.bytes).big_endian_size);
    stored.compression = Compression::zlib;
  } else {
    stored = file.is_64_bit() ? with_elf_header<Elf64_Chdr>(file, section.bytes)
                              : with_elf_header<Elf32_Chdr>(file, section.bytes);
  }
  if (stored.compression != Compression::zlib && stored.compression != Compression::zstd) {
    throw file.damaged(fmt::format("{} has an unknown compression", section.name));
  }
  // More than the format can reach, so that a damaged size does not become an allocation.
  const uint64_t best_ratio = stored.compression == Compression::zlib ? 1100 : 40000;
  if (stored.size / best_ratio > stored.bytes.size()) {
    throw file.damaged(fmt::format("{} claims an impossible size", section.name));
  }
  return stored;
}

bool unpack(const StoredSection& section, char* to, const std::function<void(uint64_t)>& progress) {
  const std::string_view from = section.bytes;
  if (section.compression == Compression::zlib) return inflate(section, to, progress);
  if (section.compression == Compression::zstd) {
    return ZSTD_decompress(to, section.size, from.data(), from.size()) == section.size;
  }
  std::memcpy(to, from.data(), from.size());
  return true;
}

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
