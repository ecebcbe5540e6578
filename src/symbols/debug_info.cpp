#include "symbols/debug_info.h"

#include <elf.h>

namespace samegrind {
namespace {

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
