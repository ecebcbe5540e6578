# The nightly matrix: the standard programs, planted flakes that their pins must hold still, and
# programs of the system, under more settings and with more repeats.
version: 1
repeats: 5
golden_dir: ../golden
keep: failing
compress: true
vars: {build: ../build}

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
  no-movbe: {hwcaps: [-MOVBE]}
  no-vzeroupper: {hwcaps: [Prefer_No_VZEROUPPER]}
  no-avx2-erms: {hwcaps: [-AVX2, -ERMS]}
  sse2-only: {hwcaps: [-AVX2, -AVX, -FMA, -BMI2, -SSE4_2, -SSE4_1, -SSSE3, -AVX_Fast_Unaligned_Load]}

x-no-golden: &no-golden {golden: off}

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
  pinned-seed:
    command: ["${build}/programs/flaky/random_seed"]
    pin: [getrandom]
    checks: *no-golden
  pinned-clock:
    command: ["${build}/programs/flaky/coarse_clock"]
    pin: [time]
    checks: *no-golden
  pinned-pid:
    command: ["${build}/programs/flaky/process_id"]
    pin: [pid]
    checks: *no-golden
  gzip:
    command: [gzip, -9]
    stdin: ../tests/programs/strings.c
    checks: *no-golden
  sed:
    command: [sed, -E, 's/([a-z]+)\(/<\1>(/g']
    stdin: ../tests/programs/strings.c
    checks: *no-golden
  base64:
    command: [base64]
    stdin: ../tests/programs/strings.c
    checks: *no-golden
