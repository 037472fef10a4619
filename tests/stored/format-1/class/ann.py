def double(n):
    return n + n


# Q2: one addition.
