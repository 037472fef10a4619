def staircase(height):
    """Print steps that rise to the right.

    >>> staircase(3)
      #
     ##
    ###
    """


def drop_repeats(items):
    """Change the list so that it keeps only the first of each item. Use a `for` loop, not `set`."""
