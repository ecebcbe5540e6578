#include "symbols/debug_image.h"

#include <elf.h>
#include <fmt/core.h>
#include <libdeflate.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <zstd.h>

#include <array>
#include <cstring>

#include "base/phrases.h"

namespace samegrind {
namespace {

/// The largest come first, so that they start first.
constexpr auto needed_sections =
    std::to_array<std::string_view>({"info", "str", "line", "abbrev", "rnglists", "ranges", "addr",
                                     "str_offsets", "line_str", "aranges", "types"});

enum class Compression : uint32_t { none = 0, zlib = 1, zstd = 2 };

struct StoredSection {
  std::string_view name;
  std::string_view bytes;
  Compression compression = Compression::none;
  uint64_t size = 0;
  /// Where it goes in the image.
  uint64_t offset = 0;
};

template <typename Header>
void read_compression_header(const ElfFile& file, StoredSection& section) {
  Header header;
  if (section.bytes.size() < sizeof header) throw file.damaged("a compression header is cut short");
  std::memcpy(&header, section.bytes.data(), sizeof header);
  section.bytes.remove_prefix(sizeof header);
  section.compression = static_cast<Compression>(header.ch_type);
  section.size = header.ch_size;
  if (section.compression != Compression::zlib && section.compression != Compression::zstd) {
    throw file.damaged(fmt::format(".debug_{} has an unknown compression", section.name));
  }
}

/// The form of `.zdebug_` sections: "ZLIB" and a big-endian size.
void read_gnu_header(const ElfFile& file, StoredSection& section) {
  constexpr size_t header_size = 12;
  if (section.bytes.size() < header_size) throw file.damaged("a compression header is cut short");
  std::memcpy(&section.size, section.bytes.data() + 4, sizeof section.size);
  section.size = __builtin_bswap64(section.size);
  section.bytes.remove_prefix(header_size);
  section.compression = Compression::zlib;
}

std::vector<StoredSection> stored_sections(const ElfFile& file) {
  std::vector<StoredSection> stored;
  for (const std::string_view name : needed_sections) {
    const Section* plain = file.section(fmt::format(".debug_{}", name));
    const Section* found = plain != nullptr ? plain : file.section(fmt::format(".zdebug_{}", name));
    if (found == nullptr) continue;
    StoredSection section{name, found->bytes, Compression::none, found->bytes.size()};
    if (plain == nullptr) {
      read_gnu_header(file, section);
    } else if ((found->flags & SHF_COMPRESSED) != 0 && file.is_64_bit()) {
      read_compression_header<Elf64_Chdr>(file, section);
    } else if ((found->flags & SHF_COMPRESSED) != 0) {
      read_compression_header<Elf32_Chdr>(file, section);
    }
    // More than either format can reach, so a damaged size does not become an allocation.
    constexpr uint64_t best_ratio = 40000;
    if (section.size / best_ratio > section.bytes.size()) {
      throw file.damaged(fmt::format(".debug_{} claims an impossible size", name));
    }
    stored.push_back(section);
  }
  return stored;
}

bool unpack(const StoredSection& section, char* to) {
  const std::string_view from = section.bytes;
  if (section.compression == Compression::none) {
    std::memcpy(to, from.data(), from.size());
    return true;
  }
  if (section.compression == Compression::zstd) {
    return ZSTD_decompress(to, section.size, from.data(), from.size()) == section.size;
  }
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return inflater && libdeflate_zlib_decompress(inflater.get(), from.data(), from.size(), to,
                                                section.size, nullptr) == LIBDEFLATE_SUCCESS;
}

/// Gives each section its offset. Returns the image's beginning: header, section table and names.
std::string lay_out(std::vector<StoredSection>& sections, uint16_t machine) {
  const size_t count = sections.size() + 2;
  std::vector<Elf64_Shdr> table(count);
  std::string names(1, '\0');
  for (size_t i = 0; i < sections.size(); ++i) {
    table[i + 2] = {.sh_name = static_cast<uint32_t>(names.size()), .sh_type = SHT_PROGBITS};
    names.append(".debug_").append(sections[i].name).push_back('\0');
  }
  const size_t names_offset = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Shdr);
  table[1] = {.sh_type = SHT_STRTAB, .sh_offset = names_offset, .sh_size = names.size()};
  uint64_t offset = names_offset + names.size();
  for (size_t i = 0; i < sections.size(); ++i) {
    table[i + 2].sh_offset = sections[i].offset = offset;
    table[i + 2].sh_size = sections[i].size;
    offset += sections[i].size + 1;  // The zero between sections ends any string that runs on.
  }
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_DYN,
      .e_machine = machine,
      .e_version = EV_CURRENT,
      .e_shoff = sizeof(Elf64_Ehdr),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<uint16_t>(count),
      .e_shstrndx = 1};
  std::string start(reinterpret_cast<const char*>(&header), sizeof header);
  start.append(reinterpret_cast<const char*>(table.data()), count * sizeof(Elf64_Shdr));
  return start + names;
}

bool has_compressed_section(const ElfFile& file) {
  return std::any_of(file.sections().begin(), file.sections().end(), [](const Section& section) {
    return (section.flags & SHF_COMPRESSED) != 0 || section.name.starts_with(".zdebug_");
  });
}

}  // namespace

DebugImage::DebugImage(const ElfFile& file) : file_(file) {
  std::vector<StoredSection> stored = stored_sections(file);
  if (stored.empty() || !has_compressed_section(file)) {
    for (const StoredSection& section : stored) sections_[section.name] = section.bytes;
    return;
  }
  const std::string start = lay_out(stored, file.machine());
  copy_ = Mapping(stored.back().offset + stored.back().size + 1);
  if (copy_.data() == nullptr) {
    throw machine_error(fmt::format("{}: cannot decompress: {}", file.path(), system_message()));
  }
  std::memcpy(copy_.data(), start.data(), start.size());
  // Isolated, or the waiting thread could take up a task that waits for this very image.
  std::vector<char> sound(stored.size());
  tbb::this_task_arena::isolate([&] {
    std::atomic<size_t> next = 0;
    tbb::parallel_for(size_t{0}, stored.size(), [&](size_t) {
      const size_t i = next++;
      sound[i] = static_cast<char>(unpack(stored[i], copy_.data() + stored[i].offset));
      Mapping::release_file_pages(stored[i].bytes);
    });
  });
  for (size_t i = 0; i < stored.size(); ++i) {
    const StoredSection& section = stored[i];
    if (sound[i] == 0) throw file.damaged(fmt::format(".debug_{} does not inflate", section.name));
    sections_[section.name] = copy_.bytes().substr(section.offset, section.size);
  }
}

std::string_view DebugImage::section(std::string_view name) const {
  const auto it = sections_.find(name);
  return it == sections_.end() ? std::string_view() : it->second;
}

}  // namespace samegrind
