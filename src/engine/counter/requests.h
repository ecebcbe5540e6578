// The counter's own client requests, which engine/preload/choice/python.c makes. This is C.
#pragma once

enum {
  /// The address of the first stub, and the folder of the project.
  PLACE_STUBS = 'S' << 24 | 'G' << 16,
  /// A stub's number, and the name, file and line of its function. It answers 0 for a function
  /// outside the project.
  NAME_STUB,
  /// Before its fixtures are made.
  BEGIN_TEST,
};

enum { STUB_SIZE = 16, MOST_STUBS = 1 << 14 };

/// In the path of all that belongs to an installation of Python, even one inside the project.
#define PYTHON_LIBRARY "/lib/python3"
