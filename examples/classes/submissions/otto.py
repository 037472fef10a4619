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
        return self._items.pop()

    def __len__(self):
        return len(self._items)
