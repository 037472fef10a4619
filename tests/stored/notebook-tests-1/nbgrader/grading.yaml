# yaml-language-server: $schema=rubric.schema.json
#
# A draft: check the cases and marks. After changing cases, run `grader fixtures`.
format: 1
title: taxi
limits:
  cpu: 30
  result_mb: 64
  memory_mb: 2048
questions:
  fare:
    module: taxi
    reference: reference/taxi.ipynb
    starter: starter/taxi.ipynb
    criteria:
      fares-visible:
        marks: 0
        tests: tests/fare_fares-visible.yaml
      fares:
        marks: 2
        tests: tests/fare_fares.yaml
        proportional: true
        hidden: true
  total:
    module: taxi
    reference: reference/taxi.ipynb
    starter: starter/taxi.ipynb
    criteria:
      share:
        marks: 2
        tests: tests/total_share.yaml
        proportional: true
