"""This module tells the running time that a text claims from other bounds that it mentions."""

import re
from typing import NamedTuple

from grader.analysis.bounds import CONSTANT, Bound, Mention, mentions, plain

_LONGEST_TEXT = 20_000
_SENTENCE_END = r"[.!?](?=\s|$)|\n\s*\n|\n(?=\s*(?:[-*#>|]|\d+[.)]|[A-Z]))"
_CLAUSE_END = (
    r"[;,]| - |[–—]|[-=]>|[→⇒]|\b(?:and|but|whereas|while(?! loop)|as(?! well)|because|since"
    r"|although|though"
    r"|(?=(?:so|hence|thus|therefore|giving|gives|making|makes|yielding|resulting|leading)\b))"
)
_DENIED = (
    r"(?:\bnot|n't(?: be| take| need)?|\bnever|\bno longer|\bthan|\binstead of|\bunlike|\bfrom"
    r"|\bavoid\w*|\bversus|\bvs\.?|\bcompared (?:to|with)|\bopposed to|\bbeats?)"
    r"(?: (?:the|an?|in|be|being|take|taking|its|run|running|usual|just))* ?\(?$"
)
_OTHER_CODE = (
    r"\b(?:na[iï]ve|brute|without (?:\w+ )?(?:memo|cach|dp|dynamic|stor|table)|original"
    r"|(?:plain|simple|pure|ordinary|basic|direct|unmemoi[sz]ed) recurs|could be"
    r"|best[- ]case|average[- ]case|lower bound|alternativ|might think"
    r"|lecture|handout|otherwise(?=.*would)|if (?:we|i|you) (?:did|had|do|were) ?n[o']t)"
)
_OWN_CODE = r"\b(?:my|mine|our|ours|this|now|here|with (?:memo|dp|dynamic|a table)|dp)|\bto$"
_MINE = r"\b(?:my|mine|our|ours)\b"
_SPACE = r"\b(?:space|memory|storage)\b|\b(?:bits|digits)(?: long)?\W*$"
_TIME = r"\b(?:time|runtime|steps|operations|additions|work|runs?)\b"
_PART = (
    r"\b(?:each|every|per|apiece|single (?:step|call|iteration)|one (?:step|call|iteration"
    r"|addition)"
    r"|inner|body|look-?ups?|initiali[sz]\w+|allocat\w+|creat\w+|base cases?)\b"
)
_SURELY_PART = (
    r"\b(?:each|every|one|single) (?:\w+ )?(?:step|iteration|sub-?problem|state|entry|cell"
    r"|addition)"
    r"|\b(?:per|apiece|inner|initiali[sz]\w+|allocat\w+|creat\w+)\b|each\W*$"
)
_COUNTED = (
    r"^ ?(?:\w+ )?(?:subproblems|sub-problems|states|entries|cells|iterations|calls|times"
    r"|bits|digits|values|numbers)\b"
)
_REPEATED = r"(?i)\bn(?: ?[+-] ?\d)?\)? (?:times|iterations|steps|sub-?problems|states|calls)\b"
_WHOLE = (
    r"\b(?:total|overall|altogether|in all|whole|entire|final|conclu\w+|answer|algorithm|mine"
    r"|worst[- ]case|run(?:ning)?[- ]?time|complexity)\b|\bt ?\(n\) ?(?:=|in|is|∈) ?$"
)
_SUMMED_UP = r"\b(?:total|overall|altogether|in all|whole|entire)\b"
_THEREFORE = (
    r"\b(?:so|hence|thus|therefore|giving|gives|making|makes|yielding|resulting|leading)\b|= ?$"
    r"|\b(?:we get|becomes|simplifies to|(?:this|which) is(?: just| simply)?)$"
)


class Claim(NamedTuple):
    """A `Claim` is the running time that a text gives for the student's code.

    It is `vague` if it says only "exponential", with no base.
    """

    bound: Bound
    vague: bool


class _Context(NamedTuple):
    """This holds the words around a mention in its clause, and those before it in its sentence."""

    before: str
    after: str
    lead: str


def read_claim(text: str) -> Claim | None:
    """Return the running time that the text claims, or None if it makes no clear claim."""
    text = plain(text[:_LONGEST_TEXT]).replace("i.e.", "so")
    found = mentions(text)
    ranked: dict[float, list[Mention]] = {}
    for index, mention in enumerate(found):
        start = found[index - 1].end if index else 0
        end = found[index + 1].start if index + 1 < len(found) else len(text)
        context = _context(text[start : mention.start], text[mention.end : end], end < len(text))
        if (rank := _rank(mention, context)) is not None:
            ranked.setdefault(rank, []).append(mention)
    grows = any(mention.bound != CONSTANT for rank in ranked for mention in ranked[rank])
    if grows or re.search(_REPEATED, text):
        # Beside another bound or n repeats, a constant is a step's cost unless plainly the total.
        ranked = {
            rank: kept
            for rank, group in ranked.items()
            if (kept := [mention for mention in group if mention.bound != CONSTANT or rank >= 3])
        }
    if not ranked:
        return None
    best = ranked[max(ranked)]
    if all(mention.bound is None for mention in best):
        # A bound in two variables may be simplified afterwards: "O(nk), and k is 3, so O(n)".
        best = [mention for mention in ranked.get(1, ()) if mention.start > best[-1].start] or best
    best = [mention for mention in best if mention.formula] or best
    bound = best[0].bound
    if bound is None or any(mention.bound != bound for mention in best):
        return None
    if bound == CONSTANT and any(
        mention.bound != CONSTANT for rank in ranked if rank >= 2 for mention in ranked[rank]
    ):
        return None
    return Claim(bound, bound.exponential and not best[0].formula)


def _context(before: str, after: str, more_follow: bool) -> _Context:
    """Cut the text on each side of a mention down to the words that bear on it."""
    *earlier, lead = re.split(_SENTENCE_END, before[-300:].replace("vs.", "vs"))
    title = next((sentence for sentence in reversed(earlier) if sentence.strip()), "")
    if not lead.strip() and len(title.split()) <= 4:
        lead = title
    # "Time and space" is one subject, not two clauses.
    lead, after = (
        re.sub(r"(time|space|memory) and (?=time|space|memory)", r"\1 & ", part.lower())
        for part in (lead, after[:300])
    )
    sentence, *later = re.split(_SENTENCE_END + r"|\n", after, maxsplit=1)
    clause, *rest = re.split(_CLAUSE_END, sentence, maxsplit=1)
    if more_follow and not later and not rest:
        # The words between two mentions in one clause belong to the first only just after it.
        clause = " ".join(clause.split(" ")[:3])
    return _Context(re.split(_CLAUSE_END, lead)[-1].rstrip(), clause, lead.rstrip())


def _rank(mention: Mention, context: _Context) -> float | None:
    """Rank how plainly a mention gives the running time of the whole.

    Return None if it gives something else.
    """
    before, after, lead = context
    clause = f"{before} {after}"
    if re.search(_DENIED, before) or _is_of_other_code(lead, after) or _is_of_space(context):
        return None
    if re.match(r" ?[*+x] ?($|\w+\b ?(=|$))", after) or re.search(r"[*+]$", before):
        return None
    if re.search(_COUNTED, after):
        return None
    if mention.bound == CONSTANT and re.search(_PART, before):
        return None
    if re.search(_SUMMED_UP, clause) and not re.search(r"\b(?:per|each)\b", after):
        return 3
    if re.search(_PART, clause) and not re.search(r"\bonce\b", before):
        # "It visits every size in O(n)" is a claim, if nothing better is.
        return None if mention.bound == CONSTANT or re.search(_SURELY_PART, clause) else -1
    whole, follows = re.search(_WHOLE, clause), re.search(_THEREFORE, before)
    if mention.bound == CONSTANT and not whole and re.search(_PART + r"|\bloop|\btimes\b", lead):
        return None
    if re.search(_MINE, lead):
        return 2.5 if whole else 2
    # An exponential that is put down to recursion is usually what the student improved on.
    if mention.bound and mention.bound.exponential and re.search(r"recurs|would|reduc", lead):
        return -2
    return 2 if whole else 1 if follows else 0


def _is_of_other_code(lead: str, after: str) -> bool:
    """Return whether a mention is about code other than the student's, such as a naive version."""
    others = list(re.finditer(_OTHER_CODE, lead))
    if others:
        return not re.search(_OWN_CODE, lead[others[-1].end() :]) or lead.endswith(
            ("would be", "would take")
        )
    return bool(re.search(_OTHER_CODE, after)) and not re.search(
        r"\b(?:than|unlike|instead|over|vs)\b", after
    )


def _is_of_space(context: _Context) -> bool:
    """Return whether a mention is about memory, and not about time."""
    before, after, lead = context
    if "&" in before + after and "time" in before + after:
        return False
    if near := re.match(rf" ?(?:\w+ ){{0,2}}?(?:({_SPACE})|{_TIME})", after):
        return bool(near[1])
    cues = re.findall(f"({_SPACE})|{_TIME}", before)
    return bool(cues[-1]) if cues else "space complexity" in lead and "time" not in lead
