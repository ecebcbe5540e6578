golden_dir: golden
repeats: 1
settings: {baseline: {}}
checks: {profiler: off}
programs:
  shape: {command: [./tables], golden: shape}
  cost: {command: [./tables], golden: cost}
