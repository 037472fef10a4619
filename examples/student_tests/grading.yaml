# yaml-language-server: $schema=../../docs/rubric.schema.json
format: 1
title: Testing the price of a parcel

questions:
  postage:
    student_tests: test_postage.py
    reference: reference/postage.py
    model_tests: model_tests.py
    mistakes: mistakes
    starter: starter/test_postage.py
    criteria:
      bugs: {marks: 6, catches: mistakes, proportional: true}
      thorough: {marks: 4, catches: mutants}
