# yaml-language-server: $schema=rubric.schema.json
#
# After changing cases, the reference or a known mistake, run `grader fixtures`.
# `grader verify` then proves the assignment before you hand it out.
format: 1
title: Digits
seed: 1  # decides the hidden samples; `grader fixtures --new-seed` draws another

questions:
  digits:
    function: digit_sum
    reference: reference/digits.py
    starter: starter/digits.py
    mistakes: reference/mistakes/digits  # wrong solutions; each docstring is a hint
    quoted: starter/digits.py            # the reference must agree with its >>> examples
    criteria:
      examples:
        marks: 4
        cpu: 1                           # seconds for the whole group
        cases: {values: [0, 7, 42, 909]}
      unseen:
        marks: 6
        cpu: 1
        hidden: true                     # students are not shown these answers
        cases:
          - range: [8, 21]
          - {sample: 20, range: [22, 1000000]}
