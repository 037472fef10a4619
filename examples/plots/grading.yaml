# yaml-language-server: $schema=../../docs/rubric.schema.json
format: 1
title: Plotting rainfall

questions:
  charts:
    reference: reference/rain.ipynb
    starter: starter/rain.ipynb
    data: [rain.csv]
    criteria:
      months: {marks: 2, drawn: Q1}
      towns: {marks: 3, drawn: Q2, hidden: true}

  running_total:
    function: plot_running_total
    reference: reference/rain.ipynb
    starter: starter/rain.ipynb
    criteria:
      examples: {marks: 2, cases: {values: [[4, 1, 3], [0.5, 0, 2, 6]]}}
      unseen: {marks: 3, hidden: true, cases: {values: [[7, 7, 1, 0, 2], [12.5, 3]]}}
