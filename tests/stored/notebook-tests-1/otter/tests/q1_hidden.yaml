format: 1
after_check: q1
seeded: true
answers: [pick]
files:
- key.txt
tests:
- number: 2
  points: 2.0
  doctest: |
    >>> assert pick == int(open('key.txt').read())
