// Debug information may lie outside a binary. Only this machine is searched: libdwfl's own finders
// would ask a debuginfod server.
#include "symbols/debug_info.h"

#include <elf.h>
#include <fmt/format.h>
#include <isa-l/crc.h>

#include <cstring>
#include <functional>

#include "base/files.h"

namespace samegrind {
namespace {

constexpr std::string_view usual_root = "/usr/lib/debug";

void add_build_id_paths(const std::string& id, const DebugSearch& search, Strings& paths) {
  if (id.size() <= 2) return;
  for (const std::string& root : search.roots) {
    paths.push_back(fmt::format("{}/.build-id/{}/{}.debug", root, id.substr(0, 2), id.substr(2)));
  }
}

std::unique_ptr<ElfFile> first_match(const Strings& paths, const ElfFile& owner,
                                     DebugSearch& search,
                                     const std::function<bool(const ElfFile&)>& matches) {
  for (const std::string& path : paths) {
    if (!is_file(path) || real_path(path) == real_path(owner.path())) continue;
    std::unique_ptr<ElfFile> file;
    try {
      file = std::make_unique<ElfFile>(path);
    } catch (const Error& error) {
      rethrow_if_machine(error);
      search.problems.emplace_back(error.what());
      continue;
    }
    if (matches(*file)) return file;
    search.problems.push_back(fmt::format("{} belongs to another build, and is not used", path));
  }
  return nullptr;
}

/// Splits a section into its leading C string and what follows the terminator.
std::pair<std::string, std::string_view> name_and_rest(std::string_view bytes) {
  const size_t end = std::min(bytes.find('\0'), bytes.size());
  return {std::string(bytes.substr(0, end)), bytes.substr(std::min(end + 1, bytes.size()))};
}

/// The name and identity of the file that holds shared entries, by GNU's section or by DWARF 5's.
/// In that file itself, DWARF 5's section has no name and the same identity.
std::pair<std::string, std::string> shared_file_link(const ElfFile& file) {
  if (const Section* link = file.section(".gnu_debugaltlink")) {
    const auto [name, id] = name_and_rest(link->bytes);
    return {name, hex_digits(id)};
  }
  // A version and a flag come first; the identity's length stands before it.
  const Section* link = file.section(".debug_sup");
  if (link == nullptr || link->bytes.size() < 3) return {};
  const auto [name, id] = name_and_rest(link->bytes.substr(3));
  return {name, hex_digits(id.substr(std::min<size_t>(1, id.size())))};
}

bool has_dwarf(const ElfFile& file) {
  return file.section(".debug_info") != nullptr || file.section(".zdebug_info") != nullptr;
}

/// The separate debug file, by build id or `.gnu_debuglink`; null if there is none.
std::unique_ptr<ElfFile> find_debug_file(const ElfFile& binary, DebugSearch& search) {
  Strings paths;
  add_build_id_paths(binary.build_id(), search, paths);
  std::string name;
  uint32_t checksum = 0;
  const Section* link = binary.section(".gnu_debuglink");
  if (link != nullptr && link->bytes.size() > sizeof checksum) {
    name = name_and_rest(link->bytes).first;
    std::memcpy(&checksum, link->bytes.end() - sizeof checksum, sizeof checksum);
    const std::string folder = parent_folder(real_path(binary.path()));
    paths.push_back(join_path(folder, name));
    paths.push_back(join_path(folder + "/.debug", name));
    for (const std::string& root : search.roots) {
      paths.push_back(join_path(root + folder, name));
      paths.push_back(join_path(root, name));
    }
  }
  auto file = first_match(paths, binary, search, [&](const ElfFile& candidate) {
    if (!binary.build_id().empty()) return candidate.build_id() == binary.build_id();
    const auto* bytes = reinterpret_cast<const unsigned char*>(candidate.bytes().data());
    return crc32_gzip_refl(0, bytes, candidate.bytes().size()) == checksum;
  });
  if (!file && !name.empty()) {
    search.problems.push_back(fmt::format("its debug file {} was not found", name));
  }
  return file;
}

/// The file that dwz moved shared entries to; null if there is none.
std::unique_ptr<ElfFile> find_dwz_file(const ElfFile& debug_file, DebugSearch& search) {
  const auto [name, id] = shared_file_link(debug_file);
  if (name.empty()) return nullptr;
  Strings paths = {join_path(parent_folder(real_path(debug_file.path())), name)};
  if (name.starts_with(usual_root)) {
    for (const std::string& root : search.roots) {
      paths.push_back(root + name.substr(usual_root.size()));
    }
  }
  add_build_id_paths(id, search, paths);
  auto file = first_match(paths, debug_file, search, [&id = id](const ElfFile& candidate) {
    return candidate.build_id() == id || shared_file_link(candidate).second == id;
  });
  if (!file) {
    search.problems.push_back(
        fmt::format("its dwz file {} was not found, so some names and files are missing", name));
  }
  return file;
}

SpanMap executable_sections(const ElfFile& file) {
  std::vector<Span> spans;
  for (const Section& section : file.sections()) {
    if ((section.flags & SHF_EXECINSTR) == 0) continue;
    spans.push_back({section.addresses, static_cast<uint32_t>(spans.size())});
  }
  return {std::move(spans), SpanMap::Winner::lowest_index};
}

}  // namespace

DebugInfo::DebugInfo(const std::string& path, DebugSearch search,
                     const std::function<void(const DebugInfo&)>& meanwhile)
    : binary_(path), code_(executable_sections(binary_)) {
  if (binary_.is_relocatable())
    throw input_error(path + ": an object file has no addresses yet; link it first");
  if (!has_dwarf(binary_)) separate_ = find_debug_file(binary_, search);
  const ElfFile& file = separate_ ? *separate_ : binary_;
  if (has_dwarf(file)) {
    dwz_ = find_dwz_file(file, search);
    if (dwz_) dwz_image_.emplace(*dwz_, search.cache).fill();
    image_.emplace(file, search.cache).fill([&] { meanwhile(*this); });
  }
  if (binary_.sections().empty())
    add_problem("it has no section table, so its symbols cannot be read");
  if (!image_ && binary_.section(".gnu_debugdata") != nullptr) {
    add_problem("the symbols in its .gnu_debugdata section cannot be read; install its debug file");
  }
  problems_.insert(search.problems.begin(), search.problems.end());
}

void DebugInfo::require_unchanged() const {
  binary_.require_unchanged();
  if (separate_) separate_->require_unchanged();
  if (dwz_) dwz_->require_unchanged();
}

void DebugInfo::add_problem(std::string problem) const {
  const std::lock_guard lock(mutex_);
  problems_.insert(std::move(problem));
}

Strings DebugInfo::problems() const {
  const std::lock_guard lock(mutex_);
  return {problems_.begin(), problems_.end()};
}

}  // namespace samegrind
