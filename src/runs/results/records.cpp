#include "runs/results/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "base/error.h"
#include "base/files.h"

namespace samegrind {

size_t read_records(const std::string& path, Damage damage,
                    const std::function<void(const RecordLine&)>& visit) {
  const std::string content = read_file(path);
  std::string_view text = content;
  size_t skipped = 0;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    const std::string_view body = line.substr(std::min(line.size(), checksum_digits + 1));
    const size_t space = body.find(' ');
    try {
      if (space == std::string_view::npos ||
          !line.starts_with(to_hex(digest_of(body), checksum_digits)))
        throw std::runtime_error("the line was changed or cut short");
      visit({line, body.substr(0, space), body.substr(space + 1)});
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      if (damage == Damage::refuse)
        throw machine_error(fmt::format("{}:{}: {}", shown_path(path), number, error.what()));
      ++skipped;
    }
  }
  return skipped;
}

}  // namespace samegrind
