#include "engine/preload/choice/choice.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

#include "model/choice_words.h"

static const char* choice;
/// How many cases of the chosen name the harness has come to.
static long namesakes;

void samegrind_take_choice(int* count, char** words) {
  const size_t size = strlen(CHOICE_OPTION);
  if (*count < 2 || strncmp(words[*count - 1], CHOICE_OPTION, size) != 0) return;
  choice = words[--*count] + size;
  words[*count] = NULL;
}

// A harness's library may have `main`, and Python's executable is mostly stripped of it.
#define TAKE_CHOICE_IN(object, function)                                                     \
  int I_WRAP_SONAME_FNNAME_ZU(object, function)(int count, char** words, char** variables) { \
    OrigFn original;                                                                         \
    VALGRIND_GET_ORIG_FN(original);                                                          \
    samegrind_take_choice(&count, words);                                                    \
    int status = 0;                                                                          \
    CALL_FN_W_WWW(status, original, count, words, variables);                                \
    return status;                                                                           \
  }
TAKE_CHOICE_IN(libZa, main)
TAKE_CHOICE_IN(Za, Py_BytesMain)

const char* samegrind_choice_for(const char* harness) {
  const size_t size = strlen(harness);
  return choice != NULL && strncmp(choice, harness, size) == 0 ? choice + size + 1 : NULL;
}

int samegrind_is_chosen(const char* harness, const char* name) {
  const char* wanted = samegrind_choice_for(harness);
  if (wanted == NULL) return 0;
  if (*wanted == '\0') {
    dprintf(STDOUT_FILENO, "\n" CHOICE_LISTED "%s\n", name);
    return 0;
  }
  char* colon = NULL;
  const long number = strtol(wanted, &colon, 10);
  return strcmp(colon + 1, name) == 0 && ++namesakes == number;
}

int samegrind_runs_earlier(const char* harness) {
  const char* wanted = samegrind_choice_for(harness);
  return wanted != NULL && *wanted == '+' && namesakes < strtol(wanted, NULL, 10);
}
