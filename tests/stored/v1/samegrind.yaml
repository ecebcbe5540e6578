golden_dir: golden
keep: failing
compress: true
settings:
  baseline: {}
  no-avx2: {hwcaps: [-AVX2]}
programs:
  shape: {command: ./parser input.txt, golden: shape}
  cost: {command: ./parser input.txt, golden: cost}
  process: {command: ./parser input.txt, golden: process}
  flaky: {command: ./random_seed, checks: {golden: off}}
