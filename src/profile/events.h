// `event:` lines: long names, and events that are derived from others.
#pragma once

#include <string>
#include <string_view>

#include "profile/profile.h"

namespace samegrind {

/// Reads `Name = 2 * A + B : Long name`, of which only the name is required.
EventDefinition parse_event_definition(std::string_view text);
std::string text_of(const EventDefinition& definition);

/// The events that the profile records, and then those that it derives.
Strings known_events(const Profile& profile);

/// Gives each part a column for a derived event. Throws an input error if its formula is circular,
/// names an unknown event or overflows; `name` is the profile's, for that message.
void derive_event(Profile& profile, const std::string& event, const std::string& name);

}  // namespace samegrind
