format: 1
questions:
  double:
    function: double
    reference: reference.py
    criteria:
      calls: {marks: 1, cases: {range: [1, 5]}}
      arrays: {marks: 1, cases: {generator: arrays}}
      steps: {marks: 1, bonus: true, cases: {steps: ["x = double(2)\nprint(x)"]}}
  echo:
    program: echo.py
    reference: echo.py
    criteria:
      runs: {marks: 1, cases: {runs: [{stdin: "hi\n", writes: [out.txt]}]}}
