#include "symbols/debug_image.h"

#include <elf.h>
#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/phrases.h"

namespace samegrind {
namespace {

/// The largest come first, so that they start first.
constexpr auto needed_sections =
    std::to_array<std::string_view>({"info", "str", "line", "abbrev", "rnglists", "ranges", "addr",
                                     "str_offsets", "line_str", "aranges", "types"});

}  // namespace

DebugImage::DebugImage(const ElfFile& file, Cache cache)
    : file_(file), cache_(std::move(cache)), bytes_(file.bytes()) {
  for (const std::string_view name : needed_sections) {
    const Section* section = file.section(fmt::format(".debug_{}", name));
    if (section == nullptr) section = file.section(fmt::format(".zdebug_{}", name));
    if (section != nullptr) pieces_.push_back({name, stored_form(file, *section)});
  }
  if (pieces_.empty() || std::ranges::none_of(file.sections(), is_compressed)) return;
  const std::string start = lay_out();
  if (cache_.is_on()) {
    // Not by the build id, which stays as dwz or `strip` rewrites the sections.
    Hasher hasher;
    hasher.add(start);
    for (const Piece& piece : pieces_) {
      hasher.add(piece.stored.bytes);
      Mapping::release_file_pages(piece.stored.bytes);
    }
    cached_ = cache_.find(key_ = hasher.finish());
  }
  if (cached_) {
    bytes_ = cached_->content;
    return;
  }
  copy_ = Mapping(pieces_.back().offset + pieces_.back().stored.size + 1);
  if (copy_.data() == nullptr) {
    throw machine_error(fmt::format("{}: cannot decompress: {}", file.path(), system_message()));
  }
  std::memcpy(copy_.data(), start.data(), start.size());
  bytes_ = copy_.bytes();
}

void DebugImage::fill(const std::function<void()>& meanwhile) {
  if (is_file() || cached_) return;
  // Pieces go out in order, so `.debug_info` is under way before anything waits for it.
  std::atomic<size_t> next = 0;
  std::atomic<size_t> others_left = pieces_.size() - 1;
  const auto work = [&](size_t i) {
    // The first section is most of the work and cannot be divided, but a second thread can take
    // its page faults off it.
    if (i == 1) copy_.populate(pieces_[1].offset);
    fill_piece(pieces_[i]);
    if (i == 0 || --others_left > 0 || !meanwhile) return;
    if (std::ranges::all_of(pieces_.begin() + 1, pieces_.end(), &Piece::sound)) meanwhile();
  };
  // Isolated, or the waiting thread could take up a task that waits for this very image.
  tbb::this_task_arena::isolate([&] {
    const auto threads = static_cast<size_t>(tbb::this_task_arena::max_concurrency());
    tbb::parallel_for(size_t{0}, std::min(threads, pieces_.size()), [&](size_t) {
      for (size_t i = next++; i < pieces_.size(); i = next++) work(i);
    });
  });
  for (const Piece& piece : pieces_) {
    if (!piece.sound) throw file_.damaged(fmt::format(".debug_{} does not decompress", piece.name));
  }
  // A file that is being written to may have given other bytes than were hashed.
  file_.require_unchanged();
  cache_.add(key_, bytes_);
}

bool DebugImage::await_info(uint64_t size) const {
  uint64_t ready = info_ready_;
  for (; ready < size; ready = info_ready_) info_ready_.wait(ready);
  return ready != info_done;
}

bool DebugImage::suits_libdw() const {
  return std::ranges::none_of(
      pieces_, [](const Piece& piece) { return piece.stored.compression == Compression::zstd; });
}

std::string_view DebugImage::section(std::string_view name) const {
  for (const Piece& piece : pieces_) {
    if (piece.name != name) continue;
    return is_file() ? piece.stored.bytes : bytes_.substr(piece.offset, piece.stored.size);
  }
  return {};
}

void DebugImage::fill_piece(Piece& piece) {
  const auto publish = [&](uint64_t ready) {
    if (&piece != pieces_.data()) return;
    info_ready_ = ready;
    info_ready_.notify_all();
  };
  piece.sound = unpack(piece.stored, copy_.data() + piece.offset, publish);
  publish(info_done);
  Mapping::release_file_pages(piece.stored.bytes);
}

/// Gives each piece its offset. Returns the image's beginning: header, section table and names.
std::string DebugImage::lay_out() {
  const size_t count = pieces_.size() + 2;
  std::vector<Elf64_Shdr> table(count);
  std::string names(1, '\0');
  for (size_t i = 0; i < pieces_.size(); ++i) {
    table[i + 2] = {.sh_name = static_cast<uint32_t>(names.size()), .sh_type = SHT_PROGBITS};
    names.append(".debug_").append(pieces_[i].name).push_back('\0');
  }
  const size_t names_offset = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Shdr);
  table[1] = {.sh_type = SHT_STRTAB, .sh_offset = names_offset, .sh_size = names.size()};
  uint64_t offset = names_offset + names.size();
  for (size_t i = 0; i < pieces_.size(); ++i) {
    table[i + 2].sh_offset = pieces_[i].offset = offset;
    table[i + 2].sh_size = pieces_[i].stored.size;
    // The zero between sections ends any string that runs on.
    offset += pieces_[i].stored.size + 1;
  }
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_DYN,
      .e_machine = file_.machine(),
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

}  // namespace samegrind
