def digit_sum(n: int) -> int:
    return int(str(n)[-1])
