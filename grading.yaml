# yaml-language-server: $schema=docs/rubric.schema.json
#
# After changing cases, a reference or a known mistake, run `grader fixtures`.
# `cpu` is seconds for a whole group, and a group is all-or-nothing.
format: 1
title: Two games
seed: 20240611  # decides the hidden samples; `grader fixtures --new-seed` draws another

questions:
  coingame:
    title: The coin game
    function: coingame_dp
    aliases: [coingame]
    reference: reference/coingame.py
    starter: starter/coingame.ipynb
    mistakes: reference/mistakes/coingame
    quoted: reference/coingame_handout.txt
    size: n
    criteria:
      small:
        marks: 3
        cpu: 1
        cases: {range: [1, 20]}
      medium:
        marks: 2
        cpu: 1
        cases:
          - range: [21, 30]
          - {range: [40, 100], step: 10}
      large:
        marks: 3
        cpu: 10
        cases:
          - {range: [200, 1000], step: 100}
          - {range: [2000, 10000], step: 1000}
      unseen:
        marks: 3
        cpu: 10
        hidden: true
        cases: {sample: 24, range: [31, 9999]}
      speed:
        marks: 2
        total_cpu: 1
        needs: [small, medium, large]
      method:
        marks: 2
        method: [bottom_up, memoised]
        needs: [small]
      proof:
        marks: 5
        written: {heading: Q3.2, bound: true}
        items:
          states a bound: 1
          counts the subproblems: 1
          bounds the work in each: 2
          concludes: 1

  takeaway:
    title: Takeaway
    function: can_win
    reference: reference/takeaway.py
    starter: starter/takeaway.py
    mistakes: reference/mistakes/takeaway
    quoted: starter/takeaway.py
    size: n
    criteria:
      examples:
        marks: 4
        cpu: 1
        cases: {range: [1, 10]}
      medium:
        marks: 4
        cpu: 1
        hidden: true
        cases:
          - values: [0]
          - range: [11, 30]
      large:
        marks: 2
        cpu: 2
        hidden: true
        cases:
          - {sample: 24, range: [31, 9999]}
          - values: [10000]
