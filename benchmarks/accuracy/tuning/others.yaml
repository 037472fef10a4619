# Model-labelled. docs/analysis.md says what the labels mean.
- name: flags
  problem: stones
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        wins = [False] * (n + 1)
        for i in range(n + 1):
            for t in (2, 3, 5):
                if t <= i and not wins[i - t]:
                    wins[i] = True
                    break
        return wins[n]
- name: set-of-losses
  problem: stones
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        losing = set()
        for i in range(n + 1):
            if all(i - t not in losing for t in (2, 3, 5)):
                losing.add(i)
        return n not in losing
- name: short-circuit
  problem: stones
  method: plain_recursion
  growth: exponential
  source: |
    def f(n):
        return any(not f(n - t) for t in (2, 3, 5) if t <= n)
- name: pattern
  problem: stones
  method: closed_form
  growth: O(1)
  source: |
    def f(n):
        return [False, False, True, True, True, True, True][n % 7]
- name: greedy-play
  problem: stones
  method: unclear
  growth: O(n)
  source: |
    def f(n):
        mine = False
        while n >= 2:
            n -= 5 if n >= 5 else 3 if n >= 3 else 2
            mine = not mine
        return mine
- name: ten-answers
  problem: stones
  method: lookup_table
  growth: null
  source: |
    def f(n):
        return [False, True, True, True, True, True, False, False, True, True][n - 1]
- name: pair
  problem: fibonacci
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        a, b = 0, 1
        for _ in range(n): a, b = b, a + b
        return a
- name: iterator-class
  problem: fibonacci
  method: bottom_up
  growth: O(n)
  source: |
    from itertools import islice
    class Numbers:
        a, b = 0, 1
        def __iter__(self):
            return self
        def __next__(self):
            self.a, self.b = self.b, self.a + self.b
            return self.a
    def f(n):
        return list(islice(Numbers(), n))[-1]
- name: sum-of-last-two
  problem: fibonacci
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        xs = [0, 1]
        while len(xs) <= n:
            xs += [sum(xs[-2:])]
        return xs[n]
- name: recursion-returns-a-pair
  problem: fibonacci
  method: bottom_up
  growth: O(n)
  source: |
    def pair(n):
        if n == 0:
            return 0, 1
        a, b = pair(n - 1)
        return b, a + b
    def f(n):
        return pair(n)[0]
- name: textbook
  problem: fibonacci
  method: plain_recursion
  growth: exponential
  source: |
    f = lambda n: n if n < 2 else f(n - 1) + f(n - 2)
- name: memo-on-the-function
  problem: fibonacci
  method: memoised
  growth: O(n)
  source: |
    def f(n):
        known = f.known.get(n)
        if known is None:
            known = f.known[n] = f(n - 1) + f(n - 2)
        return known
    f.known = {0: 0, 1: 1}
- name: memo-class
  problem: fibonacci
  method: memoised
  growth: O(n)
  source: |
    class Memo:
        def __init__(self, g):
            self.g, self.seen = g, {}
        def __call__(self, n):
            if n not in self.seen:
                self.seen[n] = self.g(n)
            return self.seen[n]
    @Memo
    def f(n):
        return n if n < 2 else f(n - 1) + f(n - 2)
- name: doubling
  problem: fibonacci
  method: closed_form
  growth: O(log n)
  source: |
    def f(n):
        a, b = 0, 1
        for bit in bin(n)[2:]:
            a, b = a * (2 * b - a), a * a + b * b
            if bit == "1":
                a, b = b, a + b
        return a
- name: binet
  problem: fibonacci
  method: closed_form
  growth: O(1)
  source: |
    def f(n):
        return round(1.618033988749895 ** n / 5 ** 0.5)
- name: twenty-numbers
  problem: fibonacci
  method: lookup_table
  growth: null
  source: |
    def f(n):
        return (0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377, 610, 987, 1597, 2584, 4181, 6765)[n]
- name: coins-outermost
  problem: change
  method: bottom_up
  growth: O(n)
  source: |
    def f(coins, amount):
        best = [0] + [float("inf")] * amount
        for c in coins:
            for a in range(c, amount + 1):
                if best[a - c] + 1 < best[a]:
                    best[a] = best[a - c] + 1
        return best[amount]
- name: reachable-bits
  problem: change
  method: bottom_up
  growth: O(n)
  source: |
    def f(coins, amount):
        reach = 1
        for used in range(amount + 1):
            if reach >> amount & 1:
                return used
            old = reach
            for c in coins:
                reach |= old << c
- name: memo-passed-on
  problem: change
  method: memoised
  growth: O(n)
  source: |
    def f(coins, amount, memo=None):
        if memo is None:
            memo = {0: 0}
        if amount not in memo:
            memo[amount] = 1 + min(f(coins, amount - c, memo) for c in coins if c <= amount)
        return memo[amount]
- name: tries-everything
  problem: change
  method: plain_recursion
  growth: exponential
  source: |
    def f(coins, amount):
        if amount == 0:
            return 0
        best = amount
        for c in coins:
            if c <= amount:
                best = min(best, 1 + f(coins, amount - c))
        return best
- name: greedy
  problem: change
  method: unclear
  growth: O(n)
  source: |
    def f(coins, amount):
        used = []
        for c in sorted(coins, reverse=True):
            while amount >= c:
                amount -= c
                used.append(c)
        return len(used)
- name: full-table
  problem: grid
  method: bottom_up
  growth: O(n^2)
  source: |
    def f(rows, columns):
        t = [[1] * columns for _ in range(rows)]
        for i in range(1, rows):
            for j in range(1, columns):
                t[i][j] = t[i - 1][j] + t[i][j - 1]
        return t[-1][-1]
- name: running-sums
  problem: grid
  method: bottom_up
  growth: O(n)
  source: |
    from itertools import accumulate
    def f(rows, columns):
        row = [1] * columns
        for _ in range(rows - 1):
            row = list(accumulate(row))
        return row[-1]
- name: sums-each-row-again
  problem: grid
  method: bottom_up
  growth: O(n^3)
  source: |
    def f(rows, columns):
        row = [1] * columns
        for _ in range(rows - 1):
            new = []
            for j in range(columns):
                total = 0
                for k in range(j + 1):
                    total += row[k]
                new.append(total)
            row = new
        return row[-1]
- name: cached
  problem: grid
  method: memoised
  growth: O(n^2)
  source: |
    from functools import cache
    @cache
    def f(rows, columns):
        return 1 if 1 in (rows, columns) else f(rows - 1, columns) + f(rows, columns - 1)
- name: both-ways
  problem: grid
  method: plain_recursion
  growth: exponential
  source: |
    def f(rows, columns):
        if rows == 1 or columns == 1:
            return 1
        return f(rows - 1, columns) + f(rows, columns - 1)
- name: factorials
  problem: grid
  method: closed_form
  growth: O(1)
  source: |
    from math import factorial
    def f(rows, columns):
        return factorial(rows + columns - 2) // factorial(rows - 1) // factorial(columns - 1)
- name: two-rows
  problem: subsequence
  method: bottom_up
  growth: O(n^2)
  source: |
    def f(a, b):
        old = [0] * (len(b) + 1)
        for x in a:
            new = [0] * (len(b) + 1)
            for j, y in enumerate(b, 1):
                new[j] = old[j - 1] + 1 if x == y else max(old[j], new[j - 1])
            old = new
        return old[-1]
- name: memo-on-suffixes
  problem: subsequence
  method: memoised
  growth: O(n^2)
  source: |
    seen = {}
    def f(a, b):
        if not a or not b:
            return 0
        if (a, b) not in seen:
            seen[a, b] = 1 + f(a[1:], b[1:]) if a[0] == b[0] else max(f(a[1:], b), f(a, b[1:]))
        return seen[a, b]
- name: on-suffixes
  problem: subsequence
  method: plain_recursion
  growth: exponential
  source: |
    def f(a, b):
        if not a or not b:
            return 0
        return 1 + f(a[1:], b[1:]) if a[0] == b[0] else max(f(a[1:], b), f(a, b[1:]))
- name: take-or-skip
  problem: houses
  method: bottom_up
  growth: O(n)
  source: |
    def f(xs):
        take = skip = 0
        for x in xs:
            take, skip = skip + x, max(take, skip)
        return max(take, skip)
- name: best-earlier-house
  problem: houses
  method: bottom_up
  growth: O(n^2)
  source: |
    def f(xs):
        best = list(xs)
        for i in range(len(xs)):
            for j in range(i - 1):
                if best[j] + xs[i] > best[i]:
                    best[i] = best[j] + xs[i]
        return max(best)
- name: memo-in-a-list
  problem: houses
  method: memoised
  growth: O(n)
  source: |
    def f(xs):
        memo = [-1] * len(xs)
        def best(i):
            if i >= len(xs):
                return 0
            if memo[i] < 0:
                memo[i] = max(best(i + 1), xs[i] + best(i + 2))
            return memo[i]
        return best(0)
- name: on-slices
  problem: houses
  method: plain_recursion
  growth: exponential
  source: |
    def f(xs):
        return max(f(xs[1:]), xs[0] + f(xs[2:])) if xs else 0
- name: every-subset
  problem: houses
  method: unclear
  growth: exponential
  source: |
    def f(xs):
        best = 0
        for mask in range(2 ** len(xs)):
            if not mask & mask >> 1:
                best = max(best, sum(x for i, x in enumerate(xs) if mask >> i & 1))
        return best
- name: merge-sort
  problem: sorting
  method: plain_recursion
  growth: O(n log n)
  source: |
    def f(xs):
        if len(xs) < 2:
            return xs
        a, b = f(xs[: len(xs) // 2]), f(xs[len(xs) // 2 :])
        out, i, j = [], 0, 0
        while i < len(a) and j < len(b):
            if a[i] <= b[j]:
                out.append(a[i])
                i += 1
            else:
                out.append(b[j])
                j += 1
        return out + a[i:] + b[j:]
- name: bubble-sort
  problem: sorting
  method: unclear
  growth: O(n^2)
  source: |
    def f(xs):
        for end in range(len(xs), 1, -1):
            for j in range(end - 1):
                if xs[j] > xs[j + 1]:
                    xs[j], xs[j + 1] = xs[j + 1], xs[j]
        return xs
