class Account:
    """Holds a `balance`, which starts at 0 unless one is given."""

    def withdraw(self, amount):
        """Return what is left. Raise Overdrawn, a ValueError, rather than go below 0."""
