"""Students' kits include this file, so it holds no solution."""


def is_longest(arguments, expected, returned):
    if not isinstance(returned, str):
        return "it is not a string"
    for word in arguments:
        letters = iter(word)
        if not all(letter in letters for letter in returned):
            return f"it is not a subsequence of {word!r}"
    return len(returned) == len(expected) or "there is a longer one"
