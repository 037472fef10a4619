format: 1
seed: 1

questions:
  double:
    function: double
    reference: reference.py

    criteria:
      low: {marks: 1, cases: {range: [1, 2]}}
      high: {marks: 2, cases: {range: [3, 5]}}
