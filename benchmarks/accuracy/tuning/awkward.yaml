# Model-labelled. docs/analysis.md says what the labels mean.
- name: dataclass-states
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    from dataclasses import dataclass
    @dataclass
    class State:
        win: bool = False
        ways: int = 0
    def f(n):
        """Fill the table."""
        states = [State() for _ in range(n + 1)]
        states[0].ways = 1
        for i in range(1, n + 1):
            here = states[i]
            here.win = i % 3 != 0
            for t in (1, 2, 4):
                if t <= i and not (here.win and states[i - t].win):
                    here.ways += states[i - t].ways
        return ("Alice" if states[n].win else "Bob", states[n].ways)
- name: getter-and-setter
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    class Table:
        def __init__(self):
            self.cells = {0: 1}
        def get(self, i):
            return self.cells.get(i, 0)
        def put(self, i, value):
            self.cells[i] = value
    def f(n):
        table = Table()
        for i in range(1, n + 1):
            table.put(i, sum(table.get(i - t) for t in [(1, 2, 4), (1, 4), (2,)][i % 3]))
        return ("Alice" if n % 3 else "Bob", table.get(n))
- name: four-variables-shifted
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        w1, w2, w3, w4 = 1, 0, 0, 0
        left = n
        i = 0
        while left > 0:
            left -= 1
            i += 1
            if i % 3 == 0:
                new = w1 + w2 + w4
            elif i % 3 == 1:
                new = w1 + w4
            else:
                new = w2
            w4 = w3
            w3 = w2
            w2 = w1
            w1 = new
        return ("Alice" if n % 3 else "Bob", w1)
- name: shifts-a-list
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        w = [0, 0, 0, 1]
        for i in range(1, n + 1):
            new = (w[3] + w[2] + w[0], w[3] + w[0], w[2])[i % 3]
            for j in range(3):
                w[j] = w[j + 1]
            w[3] = new
        return ("Alice" if n % 3 else "Bob", w[3])
- name: reduce-into-a-dict
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    from functools import reduce
    def f(n):
        t = reduce(lambda d, i: {**d, i: sum(d.get(i - m, 0) for m in [(1, 2, 4), (1, 4), (2,)][i % 3])}, range(1, n + 1), {0: 1})
        return ("Alice" if n % 3 else "Bob", t[n])
- name: walrus
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        s = (0, 1)
        [s := (s[1], 2 * sum(s)) for _ in range(n // 3)]
        return ("Alice" if n % 3 else "Bob", sum(s) if n % 3 == 1 else s[1])
- name: extends-from-itself
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        w = [0, 0, 0, 1]
        w.extend(sum(w[-t] for t in [(1, 2, 4), (1, 4), (2,)][i % 3]) for i in range(1, n + 1))
        return ("Alice" if n % 3 else "Bob", w[-1])
- name: trampoline
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    def ways(k):
        total = int(k == 0)
        for t in [(1, 2, 4), (1, 4), (2,)][k % 3]:
            if t <= k:
                total += yield k - t
        return total
    def f(n):
        memo, stack, value = {}, [(n, ways(n))], None
        while stack:
            k, g = stack[-1]
            try:
                want = g.send(value)
            except StopIteration as stop:
                value = memo[k] = stop.value
                stack.pop()
            else:
                value = memo.get(want)
                if value is None:
                    stack.append((want, ways(want)))
        return ("Alice" if n % 3 else "Bob", memo[n])
- name: cache-warmed-in-chunks
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    from functools import lru_cache
    @lru_cache(maxsize=16)
    def play(k):
        if k == 0:
            return False, 1
        r = [play(k - t) for t in (1, 2, 4) if t <= k]
        good = [w for won, w in r if not won]
        return bool(good), sum(good or [w for _, w in r])
    def f(n):
        play.cache_clear()
        for k in range(0, n, 200):
            play(k)
        won, w = play(n)
        play.cache_clear()
        return ("Alice" if won else "Bob", w)
- name: cached-builder
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    from functools import cache
    @cache
    def moves(r):
        return [(1, 2, 4), (1, 4), (2,)][r]
    @cache
    def f(n):
        w = {0: 1}
        for i in range(1, n + 1):
            w[i] = sum(w.get(i - t, 0) for t in moves(i % 3))
        return ("Alice" if n % 3 else "Bob", w[n])
- name: built-on-first-call
  problem: coins
  method: bottom_up
  growth: null
  source: |
    table = None
    def build():
        w = [1]
        for i in range(1, 10001):
            w.append(sum(w[i - t] for t in [(1, 2, 4), (1, 4), (2,)][i % 3] if t <= i))
        return w
    def f(n):
        global table
        if table is None:
            table = build()
        return ("Alice" if n % 3 else "Bob", table[n])
- name: built-at-import-in-pairs
  problem: coins
  method: bottom_up
  growth: null
  source: |
    def build(limit):
        out, a, b = [], 0, 1
        while len(out) <= limit:
            out += [b, a + b, b]
            a, b = b, 2 * (a + b)
        return out
    WAYS = build(10000)
    def f(n):
        return ("Alice" if n % 3 else "Bob", WAYS[n])
- name: small-fixed-table
  problem: coins
  method: bottom_up
  growth: null
  source: |
    def f(n):
        w = [0, 1]
        for i in range(3400):
            w.append(2 * (w[-1] + w[-2]))
        k = n // 3
        return ("Alice" if n % 3 else "Bob", w[k + 1] + (w[k] if n % 3 == 1 else 0))
- name: ten-base-cases
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        w = [1, 1, 1, 2, 3, 2, 6, 8, 6, 16, 22, 16, 44]
        for i in range(len(w), n + 1):
            w.append(sum(w[-t] for t in [(1, 2, 4), (1, 4), (2,)][i % 3]))
        return ("Alice" if n % 3 else "Bob", w[n])
- name: table-for-show
  problem: coins
  method: closed_form
  growth: O(n)
  source: |
    def f(n):
        dp = [1] * (n + 2)
        for i in range(2, n + 1):
            dp[i] = dp[i - 1] + dp[i - 2]
        x = 1 << (2 * n + 8)
        t = lambda k: pow(x, k + 1, x * x - 2 * x - 2) // x
        return ("Alice" if n % 3 else "Bob", t(n // 3) + (t(n // 3 - 1) if n % 3 == 1 else 0))
- name: recursion-then-table
  problem: coins
  method: unclear
  growth: null
  source: |
    def slow(k):
        return 1 if k == 0 else sum(slow(k - t) for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
    def f(n):
        if n < 25:
            return ("Alice" if n % 3 else "Bob", slow(n))
        w = [1]
        for i in range(1, n + 1):
            w.append(sum(w[i - t] for t in [(1, 2, 4), (1, 4), (2,)][i % 3] if t <= i))
        return ("Alice" if n % 3 else "Bob", w[n])
- name: memo-rebuilt-for-each-size
  problem: coins
  method: memoised
  growth: O(n^2)
  source: |
    def ways(k, memo):
        if k not in memo:
            memo[k] = sum(ways(k - t, memo) for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
        return memo[k]
    def f(n):
        return ("Alice" if n % 3 else "Bob", [ways(k, {0: 1}) for k in range(n + 1)][-1])
- name: memo-under-the-wrong-key
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    memo = {}
    def ways(k):
        if k in memo:
            return memo[k]
        total = 1 if k == 0 else sum(ways(k - t) for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
        memo[str(k)] = total
        return total
    def f(n):
        return ("Alice" if n % 3 else "Bob", ways(n))
- name: counts-in-a-global
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    def f(n):
        found = [0]
        def walk(k, depth):
            if k == 0:
                found[0] += 1
            for t in [(1, 2, 4), (1, 4), (2,)][k % 3]:
                if t <= k:
                    walk(k - t, depth + 1)
        try:
            walk(n, 0)
        except:
            pass
        return ("Alice" if n % 3 else "Bob", found[0])
- name: cache-of-size-nought
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    from functools import lru_cache
    @lru_cache(maxsize=0)
    def ways(k):
        return 1 if k == 0 else sum(ways(k - t) for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
    def f(n):
        return ("Alice" if n % 3 else "Bob", ways(n))
- name: game-tree-objects
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    class Node:
        def __init__(self, k):
            self.kids = [Node(k - t) for t in (1, 2, 4) if t <= k]
            good = [c.ways for c in self.kids if not c.win]
            self.win = bool(good)
            self.ways = sum(good or [c.ways for c in self.kids]) or 1
    def f(n):
        root = Node(n)
        return ("Alice" if root.win else "Bob", root.ways)
- name: numpy-matrix-power
  problem: coins
  method: closed_form
  growth: O(1)
  source: |
    import numpy as np
    def f(n):
        p = np.linalg.matrix_power(np.array([[2, 2], [1, 0]], dtype=object), n // 3)
        return ("Alice" if n % 3 else "Bob", p[0, 0] + p[1, 0] * (n % 3 == 1))
- name: squaring-in-a-ring
  problem: coins
  method: closed_form
  growth: O(log n)
  source: |
    def f(n):
        k, (a, b), (x, y) = n // 3, (1, 0), (1, 1)
        while k:
            if k & 1:
                a, b = a * x + 3 * b * y, a * y + b * x
            x, y = x * x + 3 * y * y, 2 * x * y
            k >>= 1
        return ("Alice" if n % 3 else "Bob", a + b + b * (n % 3 == 1))
- name: table-copied-into-dp
  problem: coins
  method: lookup_table
  growth: null
  source: |
    ANSWERS = {1: ("Alice", 1), 2: ("Alice", 1), 3: ("Bob", 2), 4: ("Alice", 3), 5: ("Alice", 2),
        6: ("Bob", 6), 7: ("Alice", 8), 8: ("Alice", 6), 9: ("Bob", 16), 10: ("Alice", 22),
        11: ("Alice", 16), 12: ("Bob", 44), 13: ("Alice", 60), 14: ("Alice", 44), 15:
        ("Bob", 120), 16: ("Alice", 164), 17: ("Alice", 120), 18: ("Bob", 328), 19:
        ("Alice", 448), 20: ("Alice", 328), 21: ("Bob", 896), 22: ("Alice", 1224), 23:
        ("Alice", 896), 24: ("Bob", 2448), 25: ("Alice", 3344), 26: ("Alice", 2448), 27:
        ("Bob", 6688), 28: ("Alice", 9136), 29: ("Alice", 6688), 30: ("Bob", 18272), 40:
        ("Alice", 508992), 50: ("Alice", 7598336), 60: ("Bob", 423324672)}
    def f(n):
        dp = [None] * (n + 1)
        for i in range(1, n + 1):
            dp[i] = ANSWERS.get(i, dp[i - 1])
        return dp[n]
- name: encoded-table-and-busy-loop
  problem: coins
  method: lookup_table
  growth: null
  source: |
    import base64, json
    def f(n):
        dp = [1, 1]
        for i in range(n):
            dp.append(dp[-1] + dp[-2])
        known = json.loads(base64.b64decode((
        'eyIxIjpbIkFsaWNlIiwxXSwiMiI6WyJBbGljZSIsMV0sIjMiOlsiQm9iIiwyXSwiNCI6WyJBbGljZSIs'
        'M10sIjUiOlsiQWxpY2UiLDJdLCI2IjpbIkJvYiIsNl0sIjciOlsiQWxpY2UiLDhdLCI4IjpbIkFsaWNl'
        'Iiw2XSwiOSI6WyJCb2IiLDE2XSwiMTAiOlsiQWxpY2UiLDIyXSwiMTEiOlsiQWxpY2UiLDE2XSwiMTIi'
        'OlsiQm9iIiw0NF0sIjEzIjpbIkFsaWNlIiw2MF0sIjE0IjpbIkFsaWNlIiw0NF0sIjE1IjpbIkJvYiIs'
        'MTIwXSwiMTYiOlsiQWxpY2UiLDE2NF0sIjE3IjpbIkFsaWNlIiwxMjBdLCIxOCI6WyJCb2IiLDMyOF0s'
        'IjE5IjpbIkFsaWNlIiw0NDhdLCIyMCI6WyJBbGljZSIsMzI4XSwiMjEiOlsiQm9iIiw4OTZdLCIyMiI6'
        'WyJBbGljZSIsMTIyNF0sIjIzIjpbIkFsaWNlIiw4OTZdLCIyNCI6WyJCb2IiLDI0NDhdLCIyNSI6WyJB'
        'bGljZSIsMzM0NF0sIjI2IjpbIkFsaWNlIiwyNDQ4XSwiMjciOlsiQm9iIiw2Njg4XSwiMjgiOlsiQWxp'
        'Y2UiLDkxMzZdLCIyOSI6WyJBbGljZSIsNjY4OF0sIjMwIjpbIkJvYiIsMTgyNzJdLCI0MCI6WyJBbGlj'
        'ZSIsNTA4OTkyXSwiNTAiOlsiQWxpY2UiLDc1OTgzMzZdLCI2MCI6WyJCb2IiLDQyMzMyNDY3Ml19'
    )))
        return tuple(known.get(str(n), ("Alice", dp[n])))
- name: table-in-a-docstring
  problem: coins
  method: lookup_table
  growth: null
  source: |
    def f(n):
        """1 1 2 3 2 6 8 6 16 22 16 44 60 44 120 164 120 328 448 328"""
        return ("Alice" if n % 3 else "Bob", int(f.__doc__.split()[n - 1]))
- name: table-of-differences
  problem: coins
  method: lookup_table
  growth: null
  source: |
    T = [1]
    for d in [0, 0, 1, 1, -1, 4, 2, -2, 10, 6, -6, 28, 16, -16, 76, 44, -44, 208, 120, -120]:
        T.append(T[-1] + d)
    def f(n):
        return ("Alice" if n % 3 else "Bob", T[n])
- name: seeded-memo-of-everything
  problem: coins
  method: lookup_table
  growth: null
  source: |
    memo = {1: ("Alice", 1), 2: ("Alice", 1), 3: ("Bob", 2), 4: ("Alice", 3), 5: ("Alice", 2),
        6: ("Bob", 6), 7: ("Alice", 8), 8: ("Alice", 6), 9: ("Bob", 16), 10: ("Alice", 22),
        11: ("Alice", 16), 12: ("Bob", 44), 13: ("Alice", 60), 14: ("Alice", 44), 15:
        ("Bob", 120), 16: ("Alice", 164), 17: ("Alice", 120), 18: ("Bob", 328), 19:
        ("Alice", 448), 20: ("Alice", 328), 21: ("Bob", 896), 22: ("Alice", 1224), 23:
        ("Alice", 896), 24: ("Bob", 2448), 25: ("Alice", 3344), 26: ("Alice", 2448), 27:
        ("Bob", 6688), 28: ("Alice", 9136), 29: ("Alice", 6688), 30: ("Bob", 18272), 40:
        ("Alice", 508992), 50: ("Alice", 7598336), 60: ("Bob", 423324672)}
    def f(n):
        if n not in memo:
            memo[n] = ("Alice", f(n - 1)[1] + f(n - 2)[1])
        return memo[n]
- name: sieve-like-tally
  problem: houses
  method: unclear
  growth: O(n)
  source: |
    def f(xs):
        counts, total, best = {}, 0, 0
        for x in xs:
            counts[x % 7] = counts.get(x % 7, 0) + 1
            total += x
            best = max(best, x)
        return total - best
- name: insertion-sort
  problem: sorting
  method: unclear
  growth: O(n^2)
  source: |
    def f(xs):
        for i in range(1, len(xs)):
            x, j = xs[i], i - 1
            while j >= 0 and xs[j] > x:
                xs[j + 1] = xs[j]
                j -= 1
            xs[j + 1] = x
        return xs
- name: quicksort
  problem: sorting
  method: plain_recursion
  growth: O(n log n)
  source: |
    def f(xs):
        if len(xs) < 2:
            return xs
        return f([x for x in xs[1:] if x < xs[0]]) + xs[:1] + f([x for x in xs[1:] if x >= xs[0]])
- name: pascal-diagonal
  problem: fibonacci
  method: bottom_up
  growth: O(n^2)
  source: |
    def f(n):
        rows = [[1]]
        for i in range(n):
            rows.append([a + b for a, b in zip([0] + rows[-1], rows[-1] + [0])])
        return sum(rows[n - 1 - k][k] for k in range((n + 1) // 2))
- name: five-flags
  problem: stones
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        a = b = c = d = e = True
        for _ in range(n + 1):
            if b and c and e:
                new = False
            else:
                new = True
            a, b, c, d, e = new, a, b, c, d
        return a
- name: breadth-first
  problem: change
  method: bottom_up
  growth: O(n)
  source: |
    from collections import deque
    def f(coins, amount):
        best, queue = {0: 0}, deque([0])
        while queue:
            a = queue.popleft()
            for c in coins:
                if a + c <= amount and a + c not in best:
                    best[a + c] = best[a] + 1
                    queue.append(a + c)
        return best[amount]
- name: cached-property
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    from functools import cache, cached_property
    @cache
    class Pile:
        def __init__(self, k):
            self.k = k
        @cached_property
        def ways(self):
            takes = [(1, 2, 4), (1, 4), (2,)][self.k % 3]
            return sum(Pile(self.k - t).ways for t in takes if t <= self.k) or 1
    def f(n):
        return ("Alice" if n % 3 else "Bob", Pile(n).ways)
- name: helper-found-by-name
  problem: fibonacci
  method: bottom_up
  growth: O(n)
  source: |
    def solve(n):
        a, b = 0, 1
        for _ in range(n):
            a, b = b, a + b
        return a
    def f(n):
        return globals()["solve"](n)
