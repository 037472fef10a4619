# yaml-language-server: $schema=../../docs/rubric.schema.json
format: 1
title: An account

questions:
  account:
    module: account
    reference: reference/account.py
    starter: starter/account.py
    criteria:
      published: {marks: 4, tests: test_account.py, proportional: true}
      unseen: {marks: 6, tests: test_unseen.py, hidden: true}
