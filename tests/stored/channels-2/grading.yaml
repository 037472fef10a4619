format: 1
questions:
  total:
    program: total.py
    reference: total.py
    mistakes: mistakes
    criteria:
      runs: {marks: 4, proportional: true, cases: {runs: [{stdin: "1\n2\n"}, {stdin: "5\n"}, {}]}}
  tidy:
    function: tidy
    reference: shapes.py
    compare: {arguments: true}
    criteria:
      calls: {marks: 2, cases: {values: [[2, 1], [3]]}}
  point:
    function: point
    reference: shapes.py
    raises: [ValueError]
    compare: {message: true}
    criteria:
      calls: {marks: 1, cases: {values: [1, -1]}}
