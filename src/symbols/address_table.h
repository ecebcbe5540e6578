// What the engine asks of the symbolizer, in the terms of the model.
#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/source.h"
#include "symbols/session.h"

namespace samegrind {

/// What is known of a binary's profiled addresses. The sessions' results are drained into it, so an
/// address is resolved once however many runs execute it. Any thread may use it.
class AddressTable {
 public:
  AddressTable(const Binary& binary, SessionPool& sessions)
      : binary_(binary), sessions_(sessions) {}

  /// One entry for each address, valid as long as the table. New addresses are resolved in
  /// parallel.
  std::vector<const AddressFacts*> facts_of(std::span<const uint64_t> addresses);

 private:
  std::vector<const AddressFacts*> known(std::span<const uint64_t> addresses);
  void resolve(std::vector<uint64_t> addresses);
  /// For some of those, sorted, whose units are loaded.
  void resolve_slice(std::span<const uint64_t> addresses);
  const Strings& spellings_of(const SymbolTable::Function& symbol);
  std::string_view demangled(std::string_view name);

  const Binary& binary_;
  SessionPool& sessions_;
  std::mutex mutex_;
  std::deque<AddressFacts> facts_;
  /// Profiles list addresses in runs, so most look-ups stay on one page.
  static constexpr size_t page_size = 128;
  using Page = std::array<const AddressFacts*, page_size>;
  std::unordered_map<uint64_t, Page> pages_;
  std::unordered_map<uint64_t, Strings> spellings_;
  std::unordered_map<std::string_view, std::string> demangled_;
};

/// The whole function: all of its code, and also its cold pieces and its copies, whether they ran
/// or not. Nothing if DWARF does not describe it.
std::optional<FunctionSource> describe_function(Session& session,
                                                const SymbolTable::Function& function);

}  // namespace samegrind
