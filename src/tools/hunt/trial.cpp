#include "tools/hunt/trial.h"

#include "model/sameness.h"

namespace samegrind {

Aspects differing(const Trial& a, const Trial& b, const Aspects& ignored) {
  Aspects found = differing_aspects(a.aspects, b.aspects, ignored);
  const Sources varied = a.conditions.varied | b.conditions.varied;
  const bool are_alike =
      a.conditions.as_is == b.conditions.as_is &&
      a.conditions.through_loader() == b.conditions.through_loader() &&
      a.conditions.schedule == b.conditions.schedule &&
      (varied - changing_sources - Sources{Source::thread_schedule, Source::file_state}).empty();
  if (are_alike && a.libraries && b.libraries && a.libraries != b.libraries &&
      !ignored.contains(libraries_aspect) &&
      (!a.conditions.as_is || excuse_for_libraries(a.measured, b.measured).empty()))
    found.insert(libraries_aspect);
  return found;
}

}  // namespace samegrind
