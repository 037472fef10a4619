# yaml-language-server: $schema=../../docs/rubric.schema.json
format: 1
title: Printing, and changing a list

questions:
  staircase:
    function: staircase
    reference: reference/effects.py
    starter: starter/effects.py
    criteria:
      shapes: {marks: 4, cases: {range: [1, 6]}}

  repeats:
    function: drop_repeats
    reference: reference/effects.py
    starter: starter/effects.py
    criteria:
      lists: {marks: 4, cases: {values: [[], [1, 1], [3, 1, 3, 2, 1], [a, b, a]]}}
      by_hand: {marks: 2, needs: lists, code: {require: [for], forbid_calls: [set]}}
