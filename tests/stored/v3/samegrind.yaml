golden_dir: golden
settings: {baseline: {}}
checks: {profiler: off}
keep: none
programs:
  pool: {command: [./pool], golden: total}
