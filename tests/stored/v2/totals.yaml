golden_dir: totals
repeats: 1
settings: {baseline: {}}
checks: {profiler: off}
limits: {instructions: 2%, allocations: 0}
programs:
  parser: {command: [./parser, parser.c], golden: total}
