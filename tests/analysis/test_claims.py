"""Reading the running time that a text claims."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.analysis.bounds import parse_bound, rubric_bound
from grader.analysis.claims import read_claim

NOTATION = {
    "O(n)": [
        "O(n)",
        "0(n)",
        "It is o(N).",
        "O (n)",
        "O[n]",
        "It is O(n",
        "One pass.O(n)",
        "时间复杂度是O(n)。",
        "Θ(n)",
        "θ(n)",
        "𝒪(𝑛)",
        "**O(n)**",
        "*O*(*n*)",
        "`O(n)`",
        "_O(n)_",
        r"$\Theta(n)$",
        r"\(\mathcal{O}\left( n \right)\)",
        r"$\mathcal O(n)$",
        r"$$T(n) = \mathrm{O}\big(3 \cdot n\big)$$",
        r"\Theta (n)",
        "Big-O(n)",
        "BigO(n)",
        "big O of n",
        "Theta(n)",
        "O(3n)",
        "O(3*n + 4)",
        "O(n x 3)",
        "O(3 × n)",
        "O(n/3)",
        "O(n - 4)",
        "O(coins)",
        "O(len(xs))",
        "O(k), where k is the number of coins",
        "It runs in linear time.",
        "The work grows linearly with n.",
        "The running time is proportional to n.",
        "It is of order n.",
        "Time complexity: n",
    ],
    "O(n^2)": [
        "O(n^2)",
        "O(n²)",
        "O(n**2)",
        "O(n ** 2)",
        "O(n*n)",
        "O(n * n)",
        "O(N x N)",
        "O(n2)",
        "O(n<sup>2</sup>)",
        "O(n squared)",
        "O(n(n+1)/2)",
        "O(n^2 + n log n)",
        r"$O(n^{2})$",
        r"$O(\frac{n^2}{2})$",
        r"$O(n \times n)$",
        "It is quadratic.",
    ],
    "O(n log n)": [
        "O(n log n)",
        "O(nlogn)",
        "O(NlgN)",
        "O(n*log(n))",
        "O(n log2 n)",
        "O(n log₂ n)",
        r"$O(n \log_{2} n)$",
        r"$O(n\,\ln n)$",
        "It takes linearithmic time.",
        "The running time is n log n.",
    ],
    "O(log n)": ["O(logn)", "O(log(n/3))", "It takes logarithmic time."],
    "O(sqrt n)": ["O(√n)", r"$O(\sqrt{n})$", "O(n^0.5)"],
    "O(1)": ["O(1)", "It runs in constant time.", "The running time is O(1)."],
    "O(3^n)": ["O(3^n)", "O(3ⁿ)", "O(3**N)", "It is exponential: O(3^n)."],
    "O(n!)": ["O(n!)"],
}
AMONG_OTHERS = {
    "O(n)": [
        "Plain recursion is O(3^n). Each step is O(1), so mine takes O(n) time in total.",
        "It is O(n), not O(n^2).",
        "The time is O(n*k) for k = 3 moves, i.e. O(n).",
        "The lecture's has a running time of O(2^n); with a memo it becomes O(n).",
        "My algorithm is O(n). If we didn't store results, the overall time would be O(3^n).",
        "Running time: O(n).\nThe total cost of the base cases is O(1).",
        "It is not O(n^2) but O(n).",
        "This isn't quadratic; it is linear.",
        "Memoising cuts it from O(3^n) to O(n).",
        "O(n) rather than O(2^n).",
        "O(n), much better than the exponential O(3^n) of the naive solution.",
        "Without memoisation it would take O(3^n), but with the table it takes O(n).",
        "The naive version is O(3^n) and mine is O(n).",
        "Time: O(n). Space: O(1).",
        "Time complexity O(n), space complexity O(n^2)",
        "Time: O(n)\nSpace: O(n^2)",
        "O(n^2) space and O(n) time.",
        "O(n) time and O(1) extra space.",
        "Both time and space are O(n).",
        "n * O(1) = O(n)",
        "The recursive solution is O(3^n). The DP solution is O(n).",
        "Recursion alone would be exponential. My solution is linear.",
        "Using DP reduces the exponential O(2^n) complexity to O(n).",
        "O(n). One might think it is O(n^2) because of the nested loop.",
        "**Time complexity**\n\nO(n)\n\n**Space complexity**\n\nO(n^2)",
        "| Step | Cost |\n|--|--|\n| each step | O(1) |\n| total | O(n) |",
        "O(n) * O(1) = O(n)",
        "T(n) = T(n-1) + O(1), so T(n) = O(n).",
        "There are O(n) subproblems, each O(1), hence O(n).",
        "Each value is computed once in O(n) time.",
        "Initialising takes O(n). The loop does O(1) work per coin. Overall O(n).",
        "- base cases: O(1)\n- loop: O(n)\n- return: O(1)",
        "The best case is O(1) and the worst case is O(n).",
        "It is O(n). With matrix powers it could be O(log n).",
        "It is Ω(1) and O(n).",
        "For n = 0 (the base case) nothing is done. Otherwise the loop takes O(n).",
        "Assuming that addition takes constant time, the algorithm is O(n).",
        "This linear recurrence is solved in O(n).",
        "Each step does three additions, which is O(1). The loop runs n times. So it is O(n).",
        "The running time is O(n) as each step is O(1).",
        "The worst-case running time of each call to coingame_dp is O(n).",
        "The algorithm is O(n) with O(1) work per step.",
        "For each i from 1 to n we do constant work which gives O(n).",
        "The loop visits every pile size in O(n) time.",
    ],
    "O(n^2)": [
        "There are n additions of numbers with up to n bits, so the total time is O(n²).",
        "Each of the O(n) steps copies the list in O(n), giving O(n^2).",
        "O(n) * O(n) = O(n^2)",
        "The outer loop is O(n) and the inner loop is O(n), so O(n^2).",
        "The numbers have O(n) bits, so an addition is O(n). The total is O(n^2).",
        "It looks linear, but in fact the running time is O(n^2).",
    ],
    "O(3^n)": ["It is a recursion, so O(3^n).", "My recursion is O(3^n). A table is O(n)."],
    None: [
        "",
        "I ran out of time.",
        "The if statements run in constant time and the loop runs n times.",
        "The running time is O(n). The additions are O(1) in total.",
        "It is not O(n^2).",
        "Space is O(n).",
        "The space complexity, which matters here, is O(n).",
        "It needs O(n) memory.",
        "Each step is O(1).",
        "O(n) or O(n^2), I am not sure.",
        "O(nm)",
        "O(n * k)",
        "O(n^n)",
        "Plain recursion takes O(3^n).",
        "The moves are tried in order (1, 2, 4).",
        "It is non-linear.",
        "See foo(n) and ratio(n).",
        "There are O(n) subproblems.",
    ],
}


def claimed(text):
    claim = read_claim(text)
    return claim and str(claim.bound)


def pairs(table):
    return [(text, bound) for bound, texts in table.items() for text in texts]


@pytest.mark.parametrize(("text", "bound"), pairs(NOTATION))
def test_reads_the_usual_notations_and_slips(text, bound):
    assert claimed(text) == bound


@pytest.mark.parametrize(("text", "bound"), pairs(AMONG_OTHERS))
def test_tells_the_claim_from_other_bounds(text, bound):
    assert claimed(text) == bound


def test_exponential_in_words_names_no_base():
    assert read_claim("It is exponential.").vague
    assert not read_claim("It is O(2^n).").vague


def test_the_rubrics_bounds_are_spelt_as_read_and_ordered():
    spelt = ["O(1)", "O(log n)", "O(sqrt n)", "O(n)", "O(n log n)", "O(n^2)", "O(n^9)", "O(2^n)"]
    bounds = [rubric_bound(text) for text in spelt]
    assert list(map(str, bounds)) == spelt
    assert bounds == sorted(bounds)


def test_an_estimated_base_must_be_clearly_larger():
    assert not parse_bound("2.1^n").exceeds(parse_bound("2^n"))
    assert parse_bound("3^n").exceeds(parse_bound("2^n"))


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"n0129^*/+-!().,", "log", "sqrt", "²", "max", "999"])))
def test_any_formula_gives_a_bound_that_reads_back_or_none(tokens):
    bound = claimed(f"O({''.join(tokens)})")
    assert bound is None or claimed(bound) == bound
