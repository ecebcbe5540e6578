"""validate.py SCHEMA FILE...: prints "valid" or "invalid" for each YAML or JSON file."""

import json
import sys

import jsonschema
import yaml

with open(sys.argv[1]) as source:
    schema = json.load(source)
kind = jsonschema.validators.validator_for(schema)
kind.check_schema(schema)
for path in sys.argv[2:]:
    with open(path, "rb") as source:
        problems = list(kind(schema).iter_errors(yaml.safe_load(source)))
    print("invalid" if problems else "valid")
    for problem in problems:
        print(path, problem.message, file=sys.stderr)
