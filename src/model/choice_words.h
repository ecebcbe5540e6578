// Some harnesses can neither list their cases nor run one alone, so engine/preload/choice does it
// in their place. The command's last word tells it what to do, and the program never sees that
// word:
//
//   --samegrind-case=HARNESS:N:NAME   runs the Nth case of that name
//   --samegrind-case=HARNESS:+N:NAME  runs those before it too, but does not mark them
//   --samegrind-case=HARNESS:         runs none, and prints the name of each
//
// This is C.
#pragma once

#define CHOICE_OPTION "--samegrind-case="
/// Stands before each name that is printed.
#define CHOICE_LISTED "samegrind-case: "
