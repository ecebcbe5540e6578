#pragma once

#include <cstdint>
#include <ctime>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/fd.h"
#include "base/mapping.h"
#include "symbols/span_map.h"

struct Elf;

namespace samegrind {

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;

/// A libelf handle on an image in memory. It is null if that is no ELF image.
ElfHandle open_elf(std::string_view image);
/// The same on an open file, which also tells libdw where to look for `.dwo` files.
ElfHandle open_elf(int fd);

struct Section {
  std::string_view name;
  uint32_t type = 0;
  uint64_t flags = 0;
  AddressRange addresses;
  /// As stored, so perhaps compressed.
  std::string_view bytes;
};

/// A function symbol as the file gives it.
struct ElfSymbol {
  std::string_view name;
  uint64_t address = 0;
  uint64_t size = 0;
  /// For a local symbol, the source file that the linker filed it under.
  std::string_view source;
};

/// A mapped executable, shared library or debug file. All that it hands out points into the
/// mapping.
class ElfFile {
 public:
  /// Throws an input error if the file is missing, not ELF, cut short or damaged.
  explicit ElfFile(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] std::string_view bytes() const { return mapping_.bytes(); }
  [[nodiscard]] uint16_t machine() const { return machine_; }
  [[nodiscard]] bool is_64_bit() const { return is_64_bit_; }
  [[nodiscard]] std::string architecture() const;
  /// Whether it is a program that needs no dynamic loader.
  [[nodiscard]] bool is_static() const { return is_program_ && !has_interpreter_; }
  [[nodiscard]] bool is_program() const { return is_program_; }
  [[nodiscard]] bool is_position_independent() const { return is_position_independent_; }
  [[nodiscard]] bool is_relocatable() const { return is_relocatable_; }

  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  /// Null unless the section exists and has content.
  [[nodiscard]] const Section* section(std::string_view name) const;
  /// The machine code from this address to the end of its section; empty if there is none.
  [[nodiscard]] std::string_view code_at(uint64_t address) const;
  /// In hexadecimal; empty if there is none.
  [[nodiscard]] const std::string& build_id() const { return build_id_; }
  /// From `.symtab` and `.dynsym`.
  [[nodiscard]] std::vector<ElfSymbol> function_symbols() const;

  /// Empty if the path leads to another file by now.
  [[nodiscard]] Fd open_again() const;

  /// Throws if the file was written to since it was opened, as `cp` over it does.
  void require_unchanged() const;

  /// The error to throw for damage in this file.
  [[nodiscard]] Error damaged(std::string_view what) const;

 private:
  void read_sections();
  void read_symbols(size_t section, std::vector<ElfSymbol>& symbols) const;

  std::string path_;
  ino_t inode_ = 0;
  Mapping mapping_;
  ElfHandle elf_;
  timespec modified_{};
  uint16_t machine_ = 0;
  bool is_relocatable_ = false;
  bool is_position_independent_ = false;
  bool is_64_bit_ = true;
  bool is_program_ = false;
  bool has_interpreter_ = false;
  std::vector<Section> sections_;
  std::string build_id_;
};

std::string hex_digits(std::string_view bytes);

}  // namespace samegrind
