"""You return the last digit alone. Keep going until no digits are left."""


def digit_sum(n: int) -> int:
    return n % 10
