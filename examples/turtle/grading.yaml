# yaml-language-server: $schema=../../docs/rubric.schema.json
format: 1
title: Stairs

questions:
  stairs:
    program: stairs.py
    reference: reference/stairs.py
    starter: starter/stairs.py
    criteria:
      example: {marks: 2, cases: {runs: [{stdin: "3"}]}}
      unseen: {marks: 3, hidden: true, cases: {runs: [{stdin: "1"}, {stdin: "6"}]}}
