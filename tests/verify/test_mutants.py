import ast

import pytest

from grader.mutation.mutants import mutants


def changed(body):
    return {one.after[0].strip() for one in mutants(f"def f(a, b):\n    {body}\n", "f")}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a + b", {"a - b", "a * b"}),
        ("a += b", {"a -= b", "a *= b"}),
        ("a < b", {"a <= b", "a >= b"}),
        ("a and b", {"a or b", "a", "b"}),
        ("not a", {"a"}),
        (
            "g(True, 'é', 5)",
            {"g(False, 'é', 5)", "g(True, 'é?', 5)", "g(True, 'é', 6)", "g(True, 'é', 4)"},
        ),
        ("range(a)", {"range(a + 1)", "range(a - 1)", "range(1, a)"}),
        ("a[b:]", {"a[b + 1:]", "a[b - 1:]"}),
        ("min(a)", {"max(a)"}),
        ("a if b else f", {"f if b else a"}),
    ],
)
def test_each_kind_of_change(body, expected):
    assert changed(body) == expected


def test_brackets_are_added_where_the_meaning_needs_them():
    assert "a - (b + a)" in changed("a - b * a")
    assert "(-1) ** a" in changed("0 ** a")


def test_only_what_the_function_uses_is_changed():
    source = '''\
USED = 1
UNUSED = 2
def helper(n: "int" = 3) -> "int":
    """Words."""
    raise ValueError("no")
def f(n):
    assert n > 0
    spared = 4  # pragma: no mutate
    return helper(USED, f"{n}!")
def generator(rng):
    yield 5
if __name__ == "__main__":
    f(6)
'''
    assert {one.line for one in mutants(source, "f")} == {1, 3}


def test_every_mutant_is_other_valid_python():
    source = """\
def f(a, *rest):
    match a:
        case [1, -2]:
            return (a[0] +
                    2)
    for k in range(*rest):
        a[1:k] = [x for x in (1, 2, 3) if x is not None]
    return not(a)or-k, ("a"
        "b")
"""
    shapes = [ast.dump(ast.parse(one.source)) for one in mutants(source, "f")]
    assert len(shapes) > 20
    assert ast.dump(ast.parse(source)) not in shapes
