class Queue:
    """People who wait their turn. There is room for `room` of them."""

    def __init__(self, room=3):
        raise NotImplementedError

    def join(self, item):
        """Raise OverflowError("the queue is full") if there is no room."""
        raise NotImplementedError

    def serve(self):
        """Remove and return the first. Raise IndexError("the queue is empty") if there is none."""
        raise NotImplementedError

    def __len__(self):
        raise NotImplementedError


def drain(queue):
    """For a bonus mark: a generator that serves the queue until it is empty."""
    raise NotImplementedError
