format: 1
after_check: q1
seeded: true
answers: [pick]
tests:
- number: 1
  points: 1
  doctest: |
    >>> assert 0 <= pick < 1000
  message: Pick a number.
