// Boost.Test makes a fixture and calls a case's method in one function, into which a compiler
// inlines the method if it is small. But that function sets a checkpoint on either side of the
// call.
#include <stddef.h>
#include <valgrind/valgrind.h>

#include "engine/preload/cases/marks.h"

typedef struct {
  const char *begin, *end;
} Text;

/// Not through libc, whose work would be counted.
static int ends_with(Text text, const char* end, ptrdiff_t size) {
  if (text.end - text.begin < size) return 0;
  while (size > 0 && *--text.end == end[size - 1]) --size;
  return size == 0;
}
#define ENDS_WITH(text, end) ends_with(text, end, sizeof(end) - 1)

// boost::unit_test::unit_test_log_t::set_checkpoint(file, line, message). Up to version 1.7x each
// text is passed by its address, so that the third word is the line and not the end of the file.
void WRAPPER(ZuZZN5boost9unitZutest15unitZutestZulogZut14setZucheckpointEZaS4Zu)(
    void* log, const char* a, const char* b, const Text* c, const char* d, const char* e) {
  OrigFn original;
  VALGRIND_GET_ORIG_FN(original);
  const Text message = b < a ? *c : (Text){d, e};
  if (ENDS_WITH(message, "\" fixture teardown")) samegrind_end();
  CALL_FN_v_6W(original, log, a, b, c, d, e);
  if (ENDS_WITH(message, "\" test entry")) samegrind_begin();
}
