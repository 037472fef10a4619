"""Fitting classes to counted steps."""

import math
import random

import pytest

from grader.analysis.growth import fit

WIDE = [4, 6, 9, 14, 27, 47, 81, 139, 236, 400]
NARROW = range(1, 15)


def fitted(steps, sizes=WIDE):
    bound = fit([(n, round(steps(n))) for n in sizes])
    return bound and str(bound)


@pytest.mark.parametrize(
    ("steps", "sizes", "bound"),
    [
        (lambda n: 7 + n % 2, WIDE, "O(1)"),
        (lambda n: 100 + 3 * n.bit_length(), WIDE, "O(log n)"),
        (lambda n: 5 + 4 * math.isqrt(n), WIDE, "O(sqrt n)"),
        (lambda n: 3 + 2 * (n // 3), WIDE, "O(n)"),
        (lambda n: 5000 + n, WIDE, "O(n)"),
        (lambda n: 20 * n - 70, WIDE, "O(n)"),
        (lambda n: n * math.log2(n) + 5 * n, WIDE, "O(n log n)"),
        (lambda n: n * n / 18 + 20 * n, WIDE, "O(n^2)"),
        (lambda n: n**3 / 6 + 5 * n * n, WIDE[:7], "O(n^3)"),
        (lambda n: n**4 + 9, NARROW, "O(n^4)"),
        (lambda n: 3 * 2**n + 40, NARROW, "O(2^n)"),
        (lambda n: 3**n, NARROW[:9], "O(3^n)"),
        (lambda n: 4 * math.factorial(n), NARROW[:7], "O(n!)"),
    ],
)
def test_fits_the_usual_classes_beside_their_lower_terms(steps, sizes, bound):
    assert fitted(steps, sizes) == bound


@pytest.mark.parametrize(
    ("steps", "sizes"),
    [
        (lambda n: n, [1, 2, 3, 4]),
        (lambda n: n, range(1, 9)),
        (lambda n: 10 if n < 100 else 5000, WIDE),
        (lambda n: 2**n if n < 20 else n, WIDE),
    ],
)
def test_a_poor_fit_is_no_answer(steps, sizes):
    assert fitted(steps, sizes) is None


@pytest.mark.parametrize("noise", [0.02, 0.05, 0.1])
def test_noise_is_not_taken_for_a_higher_class(noise):
    chance = random.Random(1)
    found = [fitted(lambda n: 12 * n * chance.uniform(1 - noise, 1 + noise)) for _ in range(100)]
    assert set(found) <= {"O(n)", None}
    assert found.count("O(n)") >= 90


def test_one_cheap_large_input_after_costly_small_ones_fits_no_class():
    assert fit([*((n, round(15 * 1.75**n)) for n in range(1, 15)), (400, 1473)]) is None
