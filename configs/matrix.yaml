# The standard matrix: four programs under a baseline and nine settings that take effect on x86-64.
version: 1
repeats: 2
golden_dir: ../golden
vars: {build: ../build}
# This is the default level. Naming it makes the report show the profiler's faults in full.
checks: {profiler: warn}

settings:
  baseline: {}
  no-avx2: {hwcaps: [-AVX2]}
  no-erms: {hwcaps: [-ERMS]}
  no-bmi2: {hwcaps: [-BMI2]}
  no-fma: {hwcaps: [-FMA]}
  no-sse4.2: {hwcaps: [-SSE4_2]}
  no-xsave: {hwcaps: [-XSAVE]}
  no-fast-avx-loads: {hwcaps: [-AVX_Fast_Unaligned_Load]}
  prefer-erms: {hwcaps: [Prefer_ERMS]}
  no-sse4.1: {hwcaps: [-SSE4_1]}

programs:
  inline-crossfile:
    command: ["${build}/programs/inline-crossfile"]
  inline-samefile:
    command: ["${build}/programs/inline-samefile"]
  strings:
    command: ["${build}/programs/strings"]
  threads:
    command: ["${build}/programs/threads"]
    threads: calls
