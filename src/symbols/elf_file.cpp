#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <gelf.h>
#include <sys/stat.h>

#include "base/files.h"

namespace samegrind {
namespace {

void start_libelf() { [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT); }

bool has_pie_flag(Elf* elf, const GElf_Phdr& dynamic) {
  Elf_Data* data = elf_getdata_rawchunk(elf, static_cast<int64_t>(dynamic.p_offset),
                                        dynamic.p_filesz, ELF_T_DYN);
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i) {
    if (entry.d_tag == DT_FLAGS_1) return (entry.d_un.d_val & DF_1_PIE) != 0;
  }
  return false;
}

}  // namespace

ElfHandle open_elf(std::string_view image) {
  start_libelf();
  // libelf writes to an image only to convert or decompress it, and is never asked to do either.
  return {elf_memory(const_cast<char*>(image.data()), image.size()), elf_end};
}

ElfHandle open_elf(int fd) {
  start_libelf();
  return {elf_begin(fd, ELF_C_READ_MMAP, nullptr), elf_end};
}

std::string hex_digits(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return digits;
}

ElfFile::ElfFile(std::string path) : path_(std::move(path)), elf_(nullptr, elf_end) {
  // It is not kept open: a suite may have more binaries than a process may have descriptors.
  const Fd file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) throw read_error(path_);
  modified_ = status.st_mtim;
  inode_ = status.st_ino;
  if (S_ISREG(status.st_mode)) mapping_ = Mapping(file.get(), static_cast<size_t>(status.st_size));
  if (!bytes().starts_with(ELFMAG)) throw input_error(path_ + ": not an ELF file");

  elf_ = open_elf(bytes());
  GElf_Ehdr header;
  if (!elf_ || gelf_getehdr(elf_.get(), &header) == nullptr) throw damaged("its ELF header is bad");
  if (header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw input_error(path_ + ": big-endian files are not supported");
  }
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN && header.e_type != ET_REL) {
    throw input_error(path_ + ": not an executable or a shared library");
  }
  machine_ = header.e_machine;
  is_64_bit_ = header.e_ident[EI_CLASS] == ELFCLASS64;
  is_program_ = header.e_type == ET_EXEC;
  is_relocatable_ = header.e_type == ET_REL;
  is_position_independent_ = header.e_type == ET_DYN;
  read_sections();
  // libelf takes a section table that lies past the end for an empty one.
  if (header.e_shoff != 0 && sections_.empty()) throw damaged("it ends before its section table");
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf_.get(), i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_INTERP) has_interpreter_ = true;
    if (segment.p_type == PT_DYNAMIC && has_pie_flag(elf_.get(), segment)) is_program_ = true;
  }
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_.get(), &id);
  if (size > 0) build_id_ = hex_digits({static_cast<const char*>(id), static_cast<size_t>(size)});
}

std::string ElfFile::architecture() const {
  if (machine_ == EM_X86_64) return "x86-64";
  const char* name = dwelf_elf_e_machine_string(machine_);
  return name != nullptr ? lower_case(name) : fmt::format("machine {}", machine_);
}

std::string_view ElfFile::code_at(uint64_t address) const {
  for (const Section& section : sections_) {
    if ((section.flags & SHF_EXECINSTR) != 0 && section.addresses.contains(address))
      return section.bytes.substr(
          std::min<size_t>(address - section.addresses.start, section.bytes.size()));
  }
  return {};
}

const Section* ElfFile::section(std::string_view name) const {
  for (const Section& section : sections_) {
    if (section.name == name && !section.bytes.empty()) return &section;
  }
  return nullptr;
}

std::vector<ElfSymbol> ElfFile::function_symbols() const {
  std::vector<ElfSymbol> symbols;
  for (size_t i = 0; i < sections_.size(); ++i) {
    const uint32_t type = sections_[i].type;
    if (type == SHT_SYMTAB || type == SHT_DYNSYM) read_symbols(i, symbols);
  }
  return symbols;
}

Fd ElfFile::open_again() const {
  Fd file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) rethrow_if_machine(read_error(path_));
  struct stat status {};
  return fstat(file.get(), &status) == 0 && status.st_ino == inode_ ? std::move(file) : Fd();
}

void ElfFile::require_unchanged() const {
  struct stat status {};
  // One that was removed or renamed over is still mapped as it was.
  if (stat(path_.c_str(), &status) != 0 || status.st_ino != inode_) return;
  if (static_cast<size_t>(status.st_size) != bytes().size() ||
      status.st_mtim.tv_sec != modified_.tv_sec || status.st_mtim.tv_nsec != modified_.tv_nsec) {
    throw input_error(path_ + " was changed while it was being read");
  }
}

Error ElfFile::damaged(std::string_view what) const {
  return input_error(fmt::format("{}: damaged or cut short: {}", path_, what));
}

void ElfFile::read_sections() {
  size_t count = 0;
  size_t names = 0;
  if (elf_getshdrnum(elf_.get(), &count) != 0 ||
      (count > 0 && elf_getshdrstrndx(elf_.get(), &names) != 0)) {
    throw damaged("its section table is bad");
  }
  std::vector<uint32_t> name_offsets;
  for (size_t i = 0; i < count; ++i) {
    GElf_Shdr header;
    if (gelf_getshdr(elf_getscn(elf_.get(), i), &header) == nullptr) {
      throw damaged("its section table is bad");
    }
    Section section{{}, header.sh_type, header.sh_flags};
    section.addresses = {header.sh_addr, header.sh_addr + header.sh_size};
    if (header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL) {
      if (header.sh_offset > bytes().size() || header.sh_size > bytes().size() - header.sh_offset) {
        throw damaged(fmt::format("section {} lies past the end of the file", i));
      }
      section.bytes = bytes().substr(header.sh_offset, header.sh_size);
    }
    sections_.push_back(section);
    name_offsets.push_back(header.sh_name);
  }
  for (size_t i = 0; i < count; ++i) {
    const std::string_view table = names < count ? sections_[names].bytes : "";
    if (name_offsets[i] >= table.size()) throw damaged("its section names are bad");
    const std::string_view name = table.substr(name_offsets[i]);
    sections_[i].name = name.substr(0, name.find('\0'));
  }
}

void ElfFile::read_symbols(size_t section, std::vector<ElfSymbol>& symbols) const {
  Elf_Scn* table = elf_getscn(elf_.get(), section);
  GElf_Shdr header;
  Elf_Data* data = elf_getdata(table, nullptr);
  if (data == nullptr || gelf_getshdr(table, &header) == nullptr ||
      header.sh_link >= sections_.size()) {
    throw damaged("its symbol table is bad");
  }
  const std::string_view names = sections_[header.sh_link].bytes;
  std::string_view source;
  GElf_Sym symbol;
  for (int i = 1; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    const unsigned type = GELF_ST_TYPE(symbol.st_info);
    // Assemblers leave functions untyped unless told; `$x` and its like are Arm's mapping symbols.
    const bool in_code = symbol.st_shndx < sections_.size() &&
                         (sections_[symbol.st_shndx].flags & SHF_EXECINSTR) != 0;
    const bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    if (type != STT_FILE && !is_function && !(type == STT_NOTYPE && in_code)) continue;
    if (symbol.st_name >= names.size()) throw damaged("a symbol's name lies outside its table");
    std::string_view name = names.substr(symbol.st_name);
    name = name.substr(0, name.find('\0'));
    if (type == STT_FILE) {
      source = name;
    } else if (symbol.st_shndx != SHN_UNDEF && !name.empty() && name[0] != '$') {
      const bool local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
      symbols.push_back({name, symbol.st_value, symbol.st_size, local ? source : ""});
    }
  }
}

}  // namespace samegrind
