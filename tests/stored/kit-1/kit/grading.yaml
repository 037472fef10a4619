# Written by `grader release`, from the course's own.
format: 1
title: Totals
questions:
  add:
    function: add
    starter: .grader/add/work.py
    data: []
    size: {generator: numbers, largest: 40}
    criteria:
      seen:
        marks: 1
        cases:
        - calls:
          - - [1, 2]
          - - [5]
        cpu: 10.0
      unseen:
        marks: 2
        hidden: true
        cases: []
      speed: {marks: 1, growth: O(n)}
  mean:
    names: [mean]
    starter: .grader/mean/work.py
    criteria:
      value:
        marks: 1
        cases:
        - steps: [mean]
        cpu: 10.0
