#include "runs/results/suite_members.h"

#include "runs/results/fields.h"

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

std::string identity_of(Case subject, IdentityOn place) {
  Program program = *subject.program;
  if (place == IdentityOn::any_machine && !program.command.empty())
    subject.command[0] = program.command[0] = std::string(file_name(program.command[0]));
  return identifying_members(program, place).dump() + identifying_members(subject, place).dump();
}

std::string identity_of(Setting setting, IdentityOn place) {
  return identifying_members(setting, place).dump();
}

std::string identity_of(Waiver waiver) {
  return identifying_members(waiver, IdentityOn::this_machine).dump();
}

std::map<std::string, std::string> identity_of(Suite suite) {
  std::map<std::string, std::string> texts;
  const codec::Value members = identifying_members(suite, IdentityOn::any_machine);
  for (const auto& [name, value] : members.items())
    texts[name] = value.is_string() ? value.get<std::string>() : value.dump();
  return texts;
}

}  // namespace samegrind
