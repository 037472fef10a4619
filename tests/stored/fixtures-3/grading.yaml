format: 1
seed: 31
questions:
  shared:
    function: shared
    reference: solution.py
    criteria:
      a: {marks: 1, cases: {calls: [[[ann, bo, cy, di], [di, cy, bo]]]}}
  rotate:
    function: rotate
    reference: solution.py
    criteria:
      a: {marks: 1, cases: {values: [[1, 2, 3]]}}
  coin:
    function: coin
    reference: solution.py
    criteria:
      a: {marks: 1, cases: {calls: [[]]}}
  line:
    function: line
    reference: solution.py
    criteria:
      a: {marks: 1, cases: {values: [50]}}
  greet:
    program: greet.py
    reference: greet.py
    criteria:
      a: {marks: 1, cases: {runs: [{stdin: "Ann\n"}, {stdin: "Bo\n"}]}}
  tests:
    student_tests: test_double.py
    reference: double.py
    model_tests: model.py
    mistakes: bugs
    criteria:
      a: {marks: 1, catches: mistakes}
