golden_dir: regions
repeats: 1
settings: {baseline: {}}
checks: {profiler: off}
programs:
  parser: {command: [./parser, parser.c], region: [parse_words, main]}
