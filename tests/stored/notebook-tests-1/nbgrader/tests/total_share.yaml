format: 1
in_place_of: share
answers: [total]
tests:
- points: 2
  cell: '[total > 0, total == 12].count(True)'
