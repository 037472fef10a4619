# yaml-language-server: $schema=rubric.schema.json
#
# A draft: check the cases and marks. After changing cases, run `grader fixtures`.
format: 1
title: taxi
limits:
  cpu: 10
  memory_mb: 2048
questions:
  fare:
    title: Fares
    until: fares
    module: taxi
    reference: reference/taxi.ipynb
    starter: starter/taxi.ipynb
    data:
    - rate.txt
    criteria:
      fares-visible:
        marks: 0
        tests: tests/test_fare_fares_visible.py
      fares:
        marks: 2
        tests: tests/test_fare_fares.py
        hidden: true
  trip:
    title: Fares
    until: uses-fare
    module: taxi
    reference: reference/taxi.ipynb
    starter: starter/taxi.ipynb
    data:
    - rate.txt
    criteria:
      uses-fare-visible:
        marks: 0
        tests: tests/test_trip_uses_fare_visible.py
      uses-fare:
        marks: 1
        tests: tests/test_trip_uses_fare.py
        hidden: true
  again:
    title: Fares
    until: share
    module: taxi
    reference: reference/taxi.ipynb
    starter: starter/taxi.ipynb
    data:
    - rate.txt
    criteria:
      share:
        marks: 4
        tests: tests/test_again_share.py
        proportional: true
  manual:
    module: taxi
    reference: reference/taxi.ipynb
    starter: starter/taxi.ipynb
    data:
    - rate.txt
    criteria:
      why:
        title: Fares
        marks: 5
        manual: true
