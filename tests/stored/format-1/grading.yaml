format: 1
title: Stored
seed: 7
questions:
  double:
    function: double
    reference: reference.py
    mistakes: mistakes
    size: n
    criteria:
      examples: {marks: 1.5, cases: {range: [1, 3]}}
      unseen: {marks: 2, hidden: true, cases: {sample: 3, range: [4, 99]}}
      growth: {marks: 1, growth: O(n), needs: [examples]}
      proof: {marks: 3, written: Q2, items: {claim: 1, argument: 2}}
