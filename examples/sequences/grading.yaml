# yaml-language-server: $schema=../../docs/rubric.schema.json
format: 1
title: Sequences
seed: 7130512094418651

questions:
  mean:
    function: weighted_mean
    reference: reference/sequences.py
    starter: starter/sequences.py
    mistakes: reference/mistakes/mean
    quoted: starter/sequences.py
    raises: [ValueError]
    criteria:
      examples:
        marks: 1.5
        cases:
          calls:
            - weighted_mean([60, 80], [1, 1])
            - weighted_mean([60, 80], [1, 3])
            - weighted_mean([0.1, 0.2, 0.4], [1, 1, 1])
      refusals:
        marks: 1
        proportional: true
        cases:
          calls:
            - weighted_mean([], [])
            - weighted_mean([60, 80], [1])
            - weighted_mean([60], [1, 1])
            - weighted_mean([60, 80], [0, 0])
      unseen:
        marks: 2.5
        hidden: true
        cases: {generator: random_marks}

  common:
    function: common_subsequence
    reference: reference/sequences.py
    starter: starter/sequences.py
    mistakes: reference/mistakes/common
    quoted: starter/sequences.py
    compare: {checker: "checkers.py:is_longest"}
    size: {generator: words_of_length, largest: 100}
    criteria:
      examples:
        marks: 2
        cases:
          calls:
            - common_subsequence("grade", "garden")
            - common_subsequence("abc", "xyz")
            - common_subsequence("", "abc")
      unseen:
        marks: 2
        hidden: true
        cases: {generator: random_words}
      growth:
        marks: 1
        growth: O(n^2)
        needs: [examples]
