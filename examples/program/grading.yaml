# yaml-language-server: $schema=../../docs/rubric.schema.json
format: 1
title: A receipt

questions:
  receipt:
    program: receipt.py
    reference: reference/receipt.py
    starter: starter/receipt.py
    criteria:
      total:
        marks: 4
        cases:
          runs:
            - {argv: [out.txt], stdin: "1.5\n2\ndone\n"}
            - {argv: [out.txt], stdin: "tea\n3\ndone\n"}
      file:
        marks: 4
        hidden: true
        cases:
          runs:
            - {argv: [bill.txt], stdin: "4\n0.25\n10\ndone\n", writes: [bill.txt]}
      usage:
        marks: 2
        compare: {printed: ignore}
        cases: {runs: [{argv: []}]}
