format: 1
in_place_of: fares
given:
- from math import isclose
answers: [fare]
patches: [rate]
leaves: [last]
tests:
- points: 2
  cell: |-
    rate = 3
    last = 4
    assert isclose(fare(1), 3)
    ### BEGIN HIDDEN TESTS
    assert fare(5) == 15
    ### END HIDDEN TESTS
