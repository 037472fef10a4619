# yaml-language-server: $schema=../../docs/rubric.schema.json
format: 1
title: Rainfall

questions:
  totals:
    names: [by_town]
    reference: reference/rain.ipynb
    starter: starter/rain.ipynb
    data: [rain.csv]
    criteria:
      value: {marks: 4, hidden: true, cases: {steps: [by_town]}}

  wettest:
    names: [wettest]
    reference: reference/rain.ipynb
    starter: starter/rain.ipynb
    data: [rain.csv]
    criteria:
      kind: {marks: 1, cases: {steps: ["wettest in ('Ashby', 'Brook', 'Cole')"]}}
      value: {marks: 2, hidden: true, cases: {steps: [wettest]}}

  why:
    starter: starter/rain.ipynb
    criteria:
      answer: {marks: 3, written: Q3}
