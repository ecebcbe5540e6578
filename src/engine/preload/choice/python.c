// What pytest_driver.py cannot do in Python.
//
// To a profiler, all Python functions are the interpreter's one loop. So the interpreter is given
// another evaluator of frames (PEP 523), which enters that loop through a few bytes of code that
// each of the project's functions has to itself. The counter is told whose they are.
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <valgrind/callgrind.h>

#include "engine/counter/requests.h"
#include "engine/preload/choice/choice.h"
#include "engine/preload/start.h"

typedef void* Evaluator(void* thread, void* frame, int is_thrown);
typedef void* Stub(void* thread, void* frame, int is_thrown, Evaluator* loop);

// These are the same in every version from 3.9 on, so no header of one is needed.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)
#define PYTHON __attribute__((weak))
PYTHON Evaluator _PyEval_EvalFrameDefault;
PYTHON void _PyInterpreterState_SetEvalFrameFunc(void* interpreter, Evaluator* evaluator);
PYTHON void* PyInterpreterState_Get(void);
PYTHON void* PyObject_GetAttrString(void* object, const char* name);
PYTHON const char* PyUnicode_AsUTF8(void* text);
PYTHON long PyLong_AsLong(void* number);
PYTHON void PyErr_Clear(void);
PYTHON void Py_IncRef(void* object);
PYTHON void Py_DecRef(void* object);
/// From 3.12 on. Before that, a frame's fifth word is its code.
PYTHON void* PyUnstable_InterpreterFrame_GetCode(void* frame);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)

/// The test to run. In a start that serves forks, only the forks return.
const char* samegrind_await_test(void) {
  // The kernel allows no longer word in a command.
  static char word[128 * 1024];
  char* words[] = {NULL, word};
  if (samegrind_reach(MOMENT_CHOICE, word)) samegrind_take_choice(&(int){2}, words);
  VALGRIND_DO_CLIENT_REQUEST_STMT(BEGIN_TEST, 0, 0, 0, 0, 0);
  return samegrind_choice_for("pytest");
}

enum { SLOTS = 2 * MOST_STUBS };

/// By the address of a function's code, which is kept alive. One outside the project has no stub.
static struct {
  void* code;
  Stub* stub;
} known[SLOTS];
static size_t slots_in_use;
static char* stubs;
static size_t stubs_in_use;

/// Null if the code lacks it.
static const char* text_of(void* code, const char* attribute) {
  void* text = PyObject_GetAttrString(code, attribute);
  const char* bytes = text != NULL ? PyUnicode_AsUTF8(text) : NULL;
  if (bytes == NULL) PyErr_Clear();
  return bytes;
}

static Stub* new_stub(void* code) {
  CALLGRIND_TOGGLE_COLLECT;
  Py_IncRef(code);
  const char* file = text_of(code, "co_filename");
  const char* name = text_of(code, "co_qualname");
  if (name == NULL) name = text_of(code, "co_name");
  const long line = PyLong_AsLong(PyObject_GetAttrString(code, "co_firstlineno"));
  const int is_named =
      file != NULL && name != NULL &&
      VALGRIND_DO_CLIENT_REQUEST_EXPR(0, NAME_STUB, stubs_in_use, name, file, line, 0);
  CALLGRIND_TOGGLE_COLLECT;
  return is_named ? (Stub*)(uintptr_t)(stubs + STUB_SIZE * stubs_in_use++) : NULL;
}

static void use_evaluator(Evaluator* evaluator) {
  _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(), evaluator);
}

static void* evaluate(void* thread, void* frame, int is_thrown) {
  const int is_old = PyUnstable_InterpreterFrame_GetCode == NULL;
  void* code = is_old ? ((void**)frame)[4] : PyUnstable_InterpreterFrame_GetCode(frame);
  if (!is_old) Py_DecRef(code);
  size_t slot = (uintptr_t)code / 16 % SLOTS;
  while (known[slot].code != NULL && known[slot].code != code) slot = (slot + 1) % SLOTS;
  // With an exception on its way, Python must not be called.
  if (known[slot].code == NULL && !is_thrown && slots_in_use < MOST_STUBS) {
    ++slots_in_use;
    known[slot].code = code;
    known[slot].stub = new_stub(code);
  }
  // Without an evaluator of ours, a call from Python to Python needs no room on the stack of C, and
  // so has no other limit than Python's own.
  enum { DEEPEST = 150 };
  static _Thread_local __attribute__((tls_model("initial-exec"))) int depth;
  if (++depth == DEEPEST) use_evaluator(_PyEval_EvalFrameDefault);
  void* result = known[slot].stub != NULL
                     ? known[slot].stub(thread, frame, is_thrown, _PyEval_EvalFrameDefault)
                     : _PyEval_EvalFrameDefault(thread, frame, is_thrown);
  if (depth-- == DEEPEST) use_evaluator(evaluate);
  return result;
}

/// Once, with the folder of the project.
void samegrind_prepare_names(const char* folder) {
  // sub $8, %rsp; call *%rcx; add $8, %rsp; ret
  static const char stub[STUB_SIZE] = "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3";
  const size_t size = (size_t)MOST_STUBS * STUB_SIZE;
  stubs = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (size_t at = 0; at < size; at += STUB_SIZE) memcpy(stubs + at, stub, STUB_SIZE);
  mprotect(stubs, size, PROT_READ | PROT_EXEC);
  VALGRIND_DO_CLIENT_REQUEST_STMT(PLACE_STUBS, stubs, folder, 0, 0, 0);
}

void samegrind_name_functions(int is_on) {
  // To write and read what pytest has done so far would take longer than most tests do.
  CALLGRIND_ZERO_STATS;
  use_evaluator(is_on ? evaluate : _PyEval_EvalFrameDefault);
}
