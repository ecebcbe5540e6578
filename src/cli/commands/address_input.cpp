#include "cli/commands/address_input.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/error.h"
#include "base/phrases.h"
#include "cli/commands/common.h"

namespace samegrind {
namespace {

constexpr size_t largest_batch = 262144;
constexpr size_t longest_line = size_t{64} << 20U;

}  // namespace

bool input_is_ready() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, 0) > 0;
}

std::optional<uint64_t> parse_address(std::string_view word) {
  if (word.starts_with("0x") || word.starts_with("0X")) word.remove_prefix(2);
  return parse_number(word, 16);
}

std::vector<uint64_t> AddressInput::next_batch() {
  std::vector<uint64_t> batch;
  while (!ended_ && batch.size() < largest_batch && (batch.empty() || input_is_ready())) {
    read_more();
    const size_t whole = ended_ ? pending_.size() : pending_.rfind('\n') + 1;
    for (std::string_view lines(pending_.data(), whole); !lines.empty();)
      parse(take_line(lines), batch);
    pending_.erase(0, whole);
  }
  return batch;
}

void AddressInput::read_more() {
  std::array<char, 65536> buffer;
  const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
  if (count < 0 && errno != EINTR)
    throw input_error("standard input: cannot read: " + system_message());
  if (count > 0) pending_.append(buffer.data(), static_cast<size_t>(count));
  ended_ = count == 0;
  if (pending_.size() > longest_line) {
    throw input_error(
        fmt::format("standard input:{}: the line is longer than 64 MiB", line_number_ + 1));
  }
}

void AddressInput::parse(std::string_view line, std::vector<uint64_t>& batch) {
  if (++line_number_ == 1) line = without_byte_order_mark(line);
  if (const std::optional<uint64_t> address = trim(line).empty() ? 0 : parse_address(line)) {
    batch.push_back(*address);
    return;
  }
  for (const std::string& word : split(line, " \t\r")) {
    const std::optional<uint64_t> address = parse_address(word);
    batch.push_back(address.value_or(0));
    if (address) continue;
    had_errors_ = true;
    print_diagnostic(fmt::format("standard input:{}: {} is not a hexadecimal address", line_number_,
                                 in_quotes(word)));
  }
}

}  // namespace samegrind
