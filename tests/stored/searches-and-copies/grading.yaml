questions:
  prime:
    function: is_prime
    reference: reference.py
    criteria:
      small: {marks: 3, cases: {values: [1, 2, 3, 4, 5, 8, 11]}}
      neat: {marks: 1, manual: true}
      rule: {marks: 1, code: {forbid_calls: [eval]}}
