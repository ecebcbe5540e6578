#include "store/suite_members.h"

#include "store/fields.h"

namespace samegrind {
namespace {

/// Of each text that names a file by its absolute path.
void drop_folders(codec::Value& value) {
  if (value.is_structured()) {
    for (codec::Value& item : value) drop_folders(item);
  } else if (value.is_string()) {
    auto& text = value.get_ref<std::string&>();
    const size_t start = text.starts_with('/') ? 0 : text.find("=/");
    if (start != std::string::npos) text.erase(start, text.rfind('/') - start);
  }
}

template <typename Value>
codec::Value identifying_members(Value& value, IdentityOn place) {
  codec::Value members = codec::Value::object();
  each_member(value, [&](const char* name, const auto& member, MemberUse use) {
    if (use == MemberUse::judging || use == MemberUse::running ||
        (use == MemberUse::this_machine && place == IdentityOn::this_machine))
      members[name] = codec::encode(member);
  });
  if (place == IdentityOn::any_machine) drop_folders(members);
  return members;
}

}  // namespace

Digest identity_of(Program program, IdentityOn place) {
  if (place == IdentityOn::any_machine && !program.command.empty())
    program.command[0] = std::string(file_name(program.command[0]));
  return digest_of(identifying_members(program, place).dump());
}

Digest identity_of(Setting setting, IdentityOn place) {
  return digest_of(identifying_members(setting, place).dump());
}

Digest identity_of(Waiver waiver) {
  return digest_of(identifying_members(waiver, IdentityOn::this_machine).dump());
}

std::map<std::string, std::string> identity_of(Suite suite) {
  std::map<std::string, std::string> texts;
  const codec::Value members = identifying_members(suite, IdentityOn::any_machine);
  for (const auto& [name, value] : members.items())
    texts[name] = value.is_string() ? value.get<std::string>() : value.dump();
  return texts;
}

}  // namespace samegrind
