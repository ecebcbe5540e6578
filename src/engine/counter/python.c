// Python's functions, as engine/preload/choice/python.c names their stubs.
//
// Every call of one passes through the same functions of the interpreter, so a profile could not
// say who has called whom. Therefore a call from a library into own code, in Python or in an
// extension, is written as one that the nearest own function has made, and the calls between them
// do not pay for it.
#include "engine/counter/counter.h"
#include "engine/counter/requests.h"
#include "model/variation_bits.h"
// Valgrind's headers need that one first.
#include <pub_tool_libcprint.h>

static const HChar* project;
static Addr stubs;
static Place* places;

Bool is_own_path(const HChar* path) {
  const SizeT size = project != NULL ? VG_(strlen)(project) : 0;
  return size > 0 && VG_STREQN(size, path, project) && path[size] == '/' &&
         VG_(strstr)(path, PYTHON_LIBRARY) == NULL;
}

/// As in "parser.Reader.read", for a method in parser.py or in parser/__init__.py.
static Function* function_in(const HChar* file, const HChar* name) {
  HChar path[VG_(strlen)(file) + VG_(strlen)(name) + 2];
  HChar* slash = VG_(strrchr)(VG_(strcpy)(path, file), '/');
  HChar* end = VG_STREQ(slash, "/__init__.py") ? slash : VG_(strchr)(slash, '.');
  if (end != NULL) VG_(sprintf)(end, ".%s", name);
  return script_function(end != NULL ? VG_(strrchr)(path, '/') + 1 : name, file);
}

Bool on_python_request(const UWord* arguments, UWord* result) {
  if (arguments[0] == PLACE_STUBS) {
    stubs = arguments[1];
    project = VG_(strdup)("project", (const HChar*)arguments[2]);
    places = VG_(calloc)("stubs", MOST_STUBS, sizeof(Place));
    mark_own_functions();
    return True;
  }
  // pytest has read the clock a few times for each test that it has collected.
  if (arguments[0] == BEGIN_TEST) system_call(ROUND_CLOCK_CALL, 0, 0);
  if (arguments[0] != NAME_STUB) return arguments[0] == BEGIN_TEST;
  const HChar* file = (const HChar*)arguments[3];
  *result = arguments[1] < MOST_STUBS && is_own_path(file);
  if (!*result) return True;
  Function* function = function_in(file, (const HChar*)arguments[2]);
  // Its address must be the same in every run.
  places[arguments[1]] = (Place){function, function->file, arguments[4], (UInt)arguments[4]};
  return True;
}

const Place* python_place(Addr address) {
  const UWord number = (address - stubs) / STUB_SIZE;
  return places != NULL && number < MOST_STUBS && places[number].function != NULL ? places + number
                                                                                  : NULL;
}

Frame* lowest_between(const Thread* thread, Frame* caller) {
  while (caller > thread->frames && caller->edge != NULL && !caller->edge->to.function->is_own)
    --caller;
  return caller + 1;
}

void spare_libraries(const Thread* thread, Frame* frame, const ULong* sums) {
  for (Frame* between = lowest_between(thread, frame - 1); between < frame; ++between) {
    for (UInt event = 0; event < options.events; ++event)
      between->sums[event] += sums[event] - frame->sums[event];
  }
}
