class Queue:
    def __init__(self, room=3):
        self._items = []
        self._room = room

    def join(self, item):
        if len(self._items) == self._room:
            raise OverflowError("the queue is full")
        self._items.append(item)

    def serve(self):
        if not self._items:
            raise IndexError("the queue is empty")
        return self._items.pop(0)

    def __len__(self):
        return len(self._items)


def drain(queue):
    while len(queue):
        yield queue.serve()


def busy_days(rng):
    for _ in range(10):
        steps = [rng.choice([f"q.join({n})", f"q.join({n})", "q.serve()"]) for n in range(12)]
        yield "\n".join(["q = Queue()", *steps, "len(q)"])
