#include "runs/results/secret_paths.h"

namespace samegrind {
namespace {

constexpr const char* concealed_mark = "\x01";

std::string stand_in_for(const std::string& secret) {
  return concealed_mark + to_hex(digest_of(secret), 32);
}

}  // namespace

FileDigests conceal_secrets(const FileDigests& files, const Variables& secrets) {
  FileDigests concealed;
  for (std::pair<std::string, Digest> file : files) {
    for (const auto& [name, value] : secrets) {
      if (value.size() >= shortest_secret)
        file.first = replace_all(file.first, value, stand_in_for(value));
    }
    concealed.insert(std::move(file));
  }
  return concealed;
}

FileDigests reveal_secrets(const FileDigests& files, const Variables& secrets) {
  FileDigests revealed;
  for (std::pair<std::string, Digest> file : files) {
    for (const auto& [name, value] : secrets)
      file.first = replace_all(file.first, stand_in_for(value), value);
    // No file has such a path, which must not pass for the absence of the real one.
    if (contains(file.first, concealed_mark) && file.second == Digest{})
      file.second = digest_of("concealed");
    revealed.insert(std::move(file));
  }
  return revealed;
}

}  // namespace samegrind
