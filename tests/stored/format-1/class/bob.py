def double(n):
    return n**2


# Q2: one power.
