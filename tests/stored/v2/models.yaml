golden_dir: models-golden
repeats: 1
keep: none
checks: {profiler: off}
programs:
  models: {command: [./models], golden: shape}
