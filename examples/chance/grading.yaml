# yaml-language-server: $schema=../../docs/rubric.schema.json
format: 1
title: Dice and cards

questions:
  dice:
    function: roll
    reference: reference/games.py
    starter: starter/games.py
    criteria:
      examples: {marks: 2, cases: {values: [1, 2]}}
      unseen: {marks: 3, hidden: true, cases: {values: [5]}}

  cards:
    function: deal
    reference: reference/games.py
    starter: starter/games.py
    criteria:
      hand: {marks: 3, cases: {calls: [[[A, K, Q, J], 2]]}}
