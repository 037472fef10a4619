# yaml-language-server: $schema=../../docs/rubric.schema.json
format: 1
title: Standard scores
seed: 8841096273350512

questions:
  standardise:
    function: standardise
    reference: reference/scores.py
    starter: starter/scores.py
    setup: given.py
    compare: {arguments: true}
    criteria:
      example: {marks: 3, cases: {calls: ["standardise(HEIGHTS_AND_WEIGHTS)"]}}
      unseen: {marks: 5, hidden: true, cases: {generator: tables}}
      vectorised: {marks: 2, needs: example, code: {forbid: [for, while, comprehension]}}
