format: 1
title: Totals
seed: 7
questions:
  add:
    function: add
    reference: reference.py
    starter: starter/work.py
    mistakes: mistakes
    data: [exam.txt]
    size: {generator: numbers, largest: 40}
    criteria:
      seen: {marks: 1, cases: {calls: [[[1, 2]], [[5]]]}}
      unseen: {marks: 2, hidden: true, cases: {steps: ["add([int(open('exam.txt').read()), 1])"]}}
      speed: {marks: 1, growth: O(n)}
  mean:
    names: [mean]
    reference: reference.py
    starter: starter/work.py
    criteria:
      value: {marks: 1, cases: {steps: [mean]}}
