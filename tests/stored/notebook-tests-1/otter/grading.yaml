# yaml-language-server: $schema=rubric.schema.json
#
# A draft: check the cases and marks. After changing cases, run `grader fixtures`.
format: 1
title: ott
seed: 3
limits:
  cpu: 30
  result_mb: 64
  memory_mb: 2048
questions:
  q1:
    module: hw
    reference: reference/hw.ipynb
    starter: starter/hw.ipynb
    criteria:
      public:
        marks: 1
        tests: tests/q1_public.yaml
      hidden:
        marks: 2
        tests: tests/q1_hidden.yaml
        hidden: true
  q2:
    module: shapes
    reference: reference/shapes.ipynb
    starter: starter/shapes.ipynb
    criteria:
      public:
        marks: 2
        tests: tests/q2_public.yaml
