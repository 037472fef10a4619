"""This package runs an instructor's tests in one process, and the code under test in another.

`session` runs pytest, where `standin` takes the place of the student's module. Each use of it
goes over a `link`, whose two ends are `examiner` and `student`. A `ledger` turns what crosses
into messages: data by value, containers as `twins`, and any other object as one of `mirrors`.
"""
