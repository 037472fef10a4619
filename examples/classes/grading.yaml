# yaml-language-server: $schema=../../docs/rubric.schema.json
format: 1
title: A queue
seed: 5306174829913047

questions:
  queue:
    names: [Queue, drain]
    reference: reference/queues.py
    starter: starter/queues.py
    raises: [IndexError, OverflowError]
    criteria:
      order:
        marks: 3
        hint: The first to join is the first to be served.
        cases:
          steps:
            - |
              q = Queue()
              q.join("ada")
              q.join("ben")
              q.serve()
              len(q)
      refusals:
        marks: 2
        compare: {message: true}
        cases:
          steps:
            - Queue().serve()
            - |
              q = Queue(room=1)
              q.join("ada")
              q.join("ben")
              len(q)
      unseen:
        marks: 5
        hidden: true
        cases: {generator: busy_days}
      drain:
        marks: 1
        bonus: true
        cases:
          steps:
            - |
              q = Queue()
              q.join(1)
              q.join(2)
              served = drain(q)
              next(served), len(q)
              list(served)
