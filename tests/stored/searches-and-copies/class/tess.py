def is_prime(value: int) -> bool:
    sieve: list = [False, False] + [True] * max(0, value - 1)
    unused = 0
    gap: int = 2
    spare = unused + len(sieve)
    while gap * gap <= value:
        spare += 1
        for at in range(gap * gap, value + 1, gap):
            last = at
            sieve[at] = False
        gap = gap + 1 + (gap > 2)
        unused = gap
    return bool(sieve[value]) and value not in (0, 1)
