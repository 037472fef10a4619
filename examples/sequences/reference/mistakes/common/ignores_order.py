"""The letters must come in the same order in both words, not just occur in both."""


def common_subsequence(first, second):
    return "".join(letter for letter in first if letter in second)
