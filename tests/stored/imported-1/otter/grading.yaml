# yaml-language-server: $schema=rubric.schema.json
#
# A draft: check the cases and marks. After changing cases, run `grader fixtures`.
format: 1
title: hw
limits:
  cpu: 10
  memory_mb: 2048
questions:
  q1:
    until: q1
    module: hw
    reference: reference/hw.ipynb
    starter: starter/hw.ipynb
    data:
    - given.csv
    criteria:
      public:
        marks: 0.5
        tests: tests/test_q1_public.py
      hidden:
        marks: 2.5
        tests: tests/test_q1_hidden.py
        hidden: true
        proportional: true
  q2:
    until: q2
    module: hw
    reference: reference/hw.ipynb
    starter: starter/hw.ipynb
    data:
    - given.csv
    criteria:
      public:
        marks: 0
        tests: tests/test_q2_public.py
      hidden:
        marks: 1
        tests: tests/test_q2_hidden.py
        hidden: true
        needs: [public]
  q3:
    module: hw
    reference: reference/hw.ipynb
    starter: starter/hw.ipynb
    data:
    - given.csv
    criteria:
      answer:
        marks: 2
        written: Question 3
