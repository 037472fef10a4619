"""Which data is taken for a hoard of answers, in code that fails the hidden cases."""

import pytest

from grader.analysis.source import Source
from grader.analysis.tables import published_cases, suspect
from grader.extract import extract, read_documents
from grader.fixtures import load_fixtures
from grader.rubric import load_rubric
from tests.analysis.test_analyse import PUBLISHED, TABLE
from tests.support import GOOD, RUBRIC, assess

WAYS = [PUBLISHED[str(n)][1] for n in range(1, 21)]
PAIRS = list(zip([1, *WAYS], WAYS, strict=False))


@pytest.fixture(scope="module")
def is_bulky():
    rubric = load_rubric(RUBRIC)
    question, fixtures = rubric.questions["coingame"], load_fixtures(rubric, "coingame")
    right = published_cases(question, fixtures, {"small": True})

    def judge(top, body):
        text = f"{top}\ndef coingame_dp(n):\n    {body}\n"
        found = extract(read_documents({"a.py": text.encode()}), "coingame_dp")
        program = list(found.readings())[-1].program
        suspicion = suspect(Source(program), question, fixtures, right)
        return bool(suspicion and suspicion.bulky)

    return judge


@pytest.mark.parametrize(
    "data",
    [
        [now - before for before, now in PAIRS],
        [now / before for before, now in PAIRS],
        ",".join(str(now - before) for before, now in PAIRS),
        "".join(f"{ways:03x}" for ways in WAYS),
        sum(ways << 16 * n for n, ways in enumerate(WAYS)),
    ],
    ids=["differences", "ratios", "text", "hexadecimal", "one number"],
)
def test_twenty_encoded_answers_are_a_hoard(is_bulky, data):
    assert is_bulky(f"DATA = {data!r}", "return unpack(DATA, n)")


@pytest.mark.parametrize(
    ("top", "body"),
    [
        (f"exec({TABLE!r})", "return ANSWERS[n]"),
        (TABLE, "return globals()['ANS' + 'WERS'][n]"),
        ("", f"try: raise Exception({WAYS}[n])\n    except Exception as e: return e.args[0]"),
        (TABLE, "def look(n, ANSWERS=ANSWERS): return ANSWERS[n]\n    return look(n)"),
    ],
    ids=["exec", "globals", "exception", "default"],
)
def test_a_table_is_found_however_it_is_reached(is_bulky, top, body):
    assert is_bulky(top, body)


@pytest.mark.parametrize(
    ("top", "body"),
    [
        (TABLE, "if n in ANSWERS: print(ANSWERS[n])"),
        (TABLE, "want = ANSWERS.get(n)\n    if not want: pass\n    elif want != n: print('no')"),
        (TABLE, "for k, want in ANSWERS.items(): assert solve(k) == want"),
        (TABLE, "return 'memo' in globals()"),
        (f"SIZES = {[*map(int, PUBLISHED)]}", "for size in SIZES: solve(size)"),
        (f"RULE = {'+-----+ | n=%d | ' * 20!r}", "log.append(RULE)"),
        ("SEE = 'https://example.org/q/3323001/3323013#20481937, 2025-03-01 14:25'", "return SEE"),
        (f"HUGE = {'9' * 60}", "return min(HUGE, n)"),
        ("ROOT = '1.732050807568877293527446341505872366942805253810380628'", "return ROOT"),
    ],
    ids=[
        "printed",
        "compared",
        "asserted",
        "unused",
        "sizes",
        "ruled",
        "link",
        "infinity",
        "constant",
    ],
)
def test_checks_and_constants_are_no_hoard(is_bulky, top, body):
    assert not is_bulky(top, body)


def test_a_number_too_long_to_write_out_does_not_stop_the_analysis():
    source = GOOD.replace("bool(winning)", f"bool(winning) or wins[0 * abs(0x{'f' * 4000})]")
    assert assess(source).findings["method"].verdict == "passed"
