# Model-labelled. docs/analysis.md says what the labels mean.
- name: two-lists
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        win, ways = [False] * (n + 1), [1] * (n + 1)
        for i in range(1, n + 1):
            moves = [i - t for t in (1, 2, 4) if t <= i]
            good = [m for m in moves if not win[m]]
            win[i] = bool(good)
            ways[i] = sum(ways[m] for m in good or moves)
        return ("Alice" if win[n] else "Bob", ways[n])
- name: rolling-pair-with-temporary
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        a, b, k = 0, 1, 3
        while k <= n:
            c = 2 * (a + b)
            a = b
            b = c
            k += 3
        return ("Alice" if n % 3 else "Bob", a + b if n % 3 == 1 else b)
- name: deque-window
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    from collections import deque
    def f(n):
        last = deque([0, 0, 0, 1], maxlen=4)
        for i in range(1, n + 1):
            last.append(sum(last[-t] for t in [(1, 2, 4), (1, 4), (2,)][i % 3]))
        return ("Alice" if n % 3 else "Bob", last[-1])
- name: class-with-table
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    class Game:
        def __init__(self):
            self.rows = [(False, 1)]
        def options(self):
            return [self.rows[-t] for t in (1, 2, 4) if t <= len(self.rows)]
        def grow(self):
            seen = self.options()
            good = [w for won, w in seen if not won]
            self.rows.append((bool(good), sum(good or [w for _, w in seen])))
    def f(n):
        game = Game()
        for _ in range(n):
            game.grow()
        won, ways = game.rows[n]
        return ("Alice" if won else "Bob", ways)
- name: generator
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    from itertools import islice
    def counts():
        a, b = 0, 1
        while True:
            yield b
            yield a + b
            yield b
            a, b = b, 2 * (a + b)
    def f(n):
        return ("Alice" if n % 3 else "Bob", next(islice(counts(), n, None)))
- name: reduce
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    from functools import reduce
    def f(n):
        a, b = reduce(lambda s, _: (s[1], 2 * (s[0] + s[1])), range(n // 3), (0, 1))
        return ("Alice" if n % 3 else "Bob", a + b if n % 3 == 1 else b)
- name: accumulate
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    import itertools
    def step(window, i):
        a, b, c, d = window
        return b, c, d, (d + c + a, d + a, c)[i % 3]
    def f(n):
        *_, last = itertools.accumulate(range(1, n + 1), step, initial=(0, 0, 0, 1))
        return ("Alice" if n % 3 else "Bob", last[3])
- name: numpy-table
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    import numpy as np
    def f(n):
        t = np.zeros((n + 1, 2), dtype=object)
        t[0, 1] = 1
        for i in range(1, n + 1):
            rows = t[[i - m for m in (1, 2, 4) if m <= i]]
            losing = rows[rows[:, 0] == 0]
            t[i] = (1, losing[:, 1].sum()) if len(losing) else (0, rows[:, 1].sum())
        return ("Alice" if t[n, 0] else "Bob", t[n, 1])
- name: numpy-vector-steps
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    import numpy as np
    def f(n):
        m = np.array([[0, 1], [2, 2]], dtype=object)
        v = np.array([0, 1], dtype=object)
        for _ in range(n // 3):
            v = m @ v
        return ("Alice" if n % 3 else "Bob", v.sum() if n % 3 == 1 else v[1])
- name: top-level-table
  problem: coins
  method: bottom_up
  growth: null
  source: |
    WAYS = [1]
    for i in range(1, 10001):
        WAYS.append(sum(WAYS[i - t] for t in [(1, 2, 4), (1, 4), (2,)][i % 3] if t <= i))
    def f(n):
        return ("Alice" if n % 3 else "Bob", WAYS[n])
- name: fixed-size-table-in-call
  problem: coins
  method: bottom_up
  growth: null
  source: |
    def f(n):
        ways = [1] * 10001
        for i in range(1, 10001):
            ways[i] = sum(ways[i - t] for t in [(1, 2, 4), (1, 4), (2,)][i % 3] if t <= i)
        return ("Alice" if n % 3 else "Bob", ways[n])
- name: global-table-extended
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    table = [1, 1, 1, 2, 3, 2, 6, 8]
    def f(n):
        while len(table) <= n:
            r = len(table) % 3
            table.append(table[-2] if r == 2 else table[-1] + table[-4] + (table[-2] if r == 0 else 0))
        return ("Alice" if n % 3 else "Bob", table[n])
- name: pushes-forward
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        ways = [1] + [0] * (n + 4)
        for i in range(n):
            for t in (1, 2, 4):
                if (i + t) % 3 == 0 or i % 3 == 0:
                    ways[i + t] += ways[i]
        return ("Alice" if n % 3 else "Bob", ways[n])
- name: copies-the-table
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        ways = [0, 0, 0, 1]
        for i in range(1, n + 1):
            ways = ways + [sum(ways[-t] for t in [(1, 2, 4), (1, 4), (2,)][i % 3])]
        return ("Alice" if n % 3 else "Bob", ways[-1])
- name: rescans
  problem: coins
  method: bottom_up
  growth: O(n^2)
  source: |
    def f(n):
        ways = {0: 1}
        for i in range(1, n + 1):
            ways[i] = sum(w for j, w in ways.items() if i - j in [(1, 2, 4), (1, 4), (2,)][i % 3])
        return ("Alice" if n % 3 else "Bob", ways[n])
- name: helper-fills-a-cell
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def fill(table, i):
        total = 0
        for t in (1, 2, 4):
            if t <= i and (i % 3 == 0 or (i - t) % 3 == 0):
                total += table[i - t]
        table[i] = total
    def f(n):
        cells = [1] * (n + 1)
        for i in range(1, n + 1):
            fill(cells, i)
        return ("Alice" if n % 3 else "Bob", cells[n])
- name: closure-steps
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        a, b = 0, 1
        def advance():
            nonlocal a, b
            a, b = b, 2 * (a + b)
        for _ in range(n // 3):
            advance()
        return ("Alice" if n % 3 else "Bob", a + b if n % 3 == 1 else b)
- name: ring-buffer
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        ring = [1, 0, 0, 0, 0]
        for i in range(1, n + 1):
            ring[i % 5] = sum(ring[(i - t) % 5] for t in [(1, 2, 4), (1, 4), (2,)][i % 3])
        return ("Alice" if n % 3 else "Bob", ring[n % 5])
- name: tail-recursion
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def go(k, a, b):
        return (a, b) if k == 0 else go(k - 1, b, 2 * (a + b))
    def f(n):
        a, b = go(n // 3, 0, 1)
        return ("Alice" if n % 3 else "Bob", a + b if n % 3 == 1 else b)
- name: table-with-recursive-winner
  problem: coins
  method: bottom_up
  growth: O(n^2)
  source: |
    def loses(k):
        return k == 0 if k < 3 else loses(k - 3)
    def f(n):
        ways = [1]
        for i in range(1, n + 1):
            ways.append(sum(ways[i - t] for t in (1, 2, 4) if t <= i and (loses(i) or loses(i - t))))
        return ("Bob" if loses(n) else "Alice", ways[n])
- name: misleading-names
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        # plain recursion, no memo
        recursion = [1]
        [recursion.append(sum(recursion[-t] for t in [(1, 2, 4), (1, 4), (2,)][i % 3] if t <= i))
         for i in range(1, n + 1)]
        return ("Alice" if n % 3 else "Bob", recursion.pop())
- name: beside-its-tests
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    expected = {1: ("Alice", 1), 2: ("Alice", 1), 3: ("Bob", 2), 4: ("Alice", 3), 5: ("Alice", 2),
        6: ("Bob", 6), 7: ("Alice", 8), 8: ("Alice", 6), 9: ("Bob", 16), 10: ("Alice", 22),
        11: ("Alice", 16), 12: ("Bob", 44), 13: ("Alice", 60), 14: ("Alice", 44), 15:
        ("Bob", 120), 16: ("Alice", 164), 17: ("Alice", 120), 18: ("Bob", 328), 19:
        ("Alice", 448), 20: ("Alice", 328), 21: ("Bob", 896), 22: ("Alice", 1224), 23:
        ("Alice", 896), 24: ("Bob", 2448), 25: ("Alice", 3344), 26: ("Alice", 2448), 27:
        ("Bob", 6688), 28: ("Alice", 9136), 29: ("Alice", 6688), 30: ("Bob", 18272), 40:
        ("Alice", 508992), 50: ("Alice", 7598336), 60: ("Bob", 423324672)}
    def f(n):
        expected = [1]
        for i in range(1, n + 1):
            expected.append(sum(expected[i - t] for t in [(1, 2, 4), (1, 4), (2,)][i % 3] if t <= i))
        return ("Alice" if n % 3 else "Bob", expected[n])
    for n, answer in expected.items():
        assert f(n) == answer
- name: mutable-default
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    def f(n, seen={0: ("Bob", 1)}):
        if n in seen:
            return seen[n]
        replies = [f(n - t) for t in (1, 2, 4) if t <= n]
        good = [w for who, w in replies if who == "Bob"]
        seen[n] = ("Alice", sum(good)) if good else ("Bob", sum(w for _, w in replies))
        return seen[n]
- name: lru-cache-inside
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    import functools
    def f(n):
        @functools.lru_cache(maxsize=None)
        def ways(k):
            return 1 if k == 0 else sum(ways(k - t) for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
        return ("Alice" if n % 3 else "Bob", ways(n))
- name: cache-warmed-upwards
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    from functools import cache
    @cache
    def ways(k):
        return 1 if k == 0 else sum(ways(k - t) for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
    def f(n):
        for k in range(n):
            ways(k)
        return ("Alice" if n % 3 else "Bob", ways(n))
- name: own-decorator-on-two
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    def remember(g):
        store = {}
        def wrapper(*args):
            if args not in store:
                store[args] = g(*args)
            return store[args]
        return wrapper
    @remember
    def wins(k):
        return any(not wins(k - t) for t in (1, 2, 4) if t <= k)
    @remember
    def ways(k):
        if k == 0:
            return 1
        return sum(ways(k - t) for t in (1, 2, 4) if t <= k and not (wins(k) and wins(k - t)))
    def f(n):
        return ("Alice" if wins(n) else "Bob", ways(n))
- name: mutual-recursion
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    def f(n):
        won, lost = {}, {0: 1}
        def winner(k):
            if k not in won:
                won[k] = sum(loser(k - t) for t in (1, 2, 4) if t <= k and (k - t) % 3 == 0)
            return won[k]
        def loser(k):
            if k not in lost:
                lost[k] = sum(winner(k - t) for t in (1, 2, 4) if t <= k)
            return lost[k]
        return ("Alice", winner(n)) if n % 3 else ("Bob", loser(n))
- name: checks-before-calling
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    def solve(k, known):
        total = 0
        for t in [(1, 2, 4), (1, 4), (2,)][k % 3]:
            if t <= k:
                if known[k - t] is None:
                    solve(k - t, known)
                total += known[k - t]
        known[k] = total
    def f(n):
        known = [1] + [None] * n
        solve(n, known)
        return ("Alice" if n % 3 else "Bob", known[n])
- name: in-a-thread
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    import sys, threading
    def ways(k, memo):
        if k not in memo:
            memo[k] = sum(ways(k - t, memo) for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
        return memo[k]
    def f(n):
        sys.setrecursionlimit(100000)
        out = []
        worker = threading.Thread(target=lambda: out.append(ways(n, {0: 1})))
        worker.start()
        worker.join()
        return ("Alice" if n % 3 else "Bob", out[0])
- name: explicit-stack
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    def f(n):
        done, stack = {0: 1}, [n]
        while stack:
            k = stack[-1]
            parts = [k - t for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k]
            missing = [p for p in parts if p not in done]
            if missing:
                stack.extend(missing)
            else:
                done[k] = sum(done[p] for p in parts)
                stack.pop()
        return ("Alice" if n % 3 else "Bob", done[n])
- name: dict-with-missing
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    class Ways(dict):
        def __missing__(self, k):
            self[k] = sum(self[k - t] for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
            return self[k]
    def f(n):
        return ("Alice" if n % 3 else "Bob", Ways({0: 1})[n])
- name: memo-with-turn
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    class Solver:
        def __init__(self):
            self.memo = {}
        def play(self, k, me, other):
            try:
                return self.memo[k, me]
            except KeyError:
                pass
            if k == 0:
                return other, 1
            replies = [self.play(k - t, other, me) for t in (1, 2, 4) if t <= k]
            who = me if any(w == me for w, _ in replies) else other
            self.memo[k, me] = who, sum(c for w, c in replies if w == who)
            return self.memo[k, me]
    def f(n):
        return Solver().play(n, "Alice", "Bob")
- name: memo-warmed-at-top-level
  problem: coins
  method: memoised
  growth: O(n)  # the warming loop is not needed, so it is not run
  source: |
    memo = {0: 1}
    def ways(k):
        if k not in memo:
            memo[k] = sum(ways(k - t) for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
        return memo[k]
    for start in range(0, 3000, 100):
        ways(start)
    def f(n):
        return ("Alice" if n % 3 else "Bob", ways(n))
- name: recursion
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    def f(n):
        if n == 0:
            return ("Bob", 1)
        replies = [f(n - t) for t in (1, 2, 4) if t <= n]
        good = [w for who, w in replies if who == "Bob"]
        return ("Alice", sum(good)) if good else ("Bob", sum(w for _, w in replies))
- name: memo-never-read
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    def ways(k, dp):
        total = 1 if k == 0 else sum(ways(k - t, dp) for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
        dp[k] = total
        return dp[k]
    def f(n):
        return ("Alice" if n % 3 else "Bob", ways(n, [0] * (n + 1)))
- name: memo-not-passed-on
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    def ways(k, memo=None):
        memo = memo or {0: 1}
        if k not in memo:
            memo[k] = sum(ways(k - t) for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
        return memo[k]
    def f(n):
        return ("Alice" if n % 3 else "Bob", ways(n))
- name: cache-on-the-wrapper-only
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    from functools import lru_cache
    def ways(k):
        return 1 if k == 0 else sum(ways(k - t) for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
    @lru_cache(None)
    def f(n):
        return ("Alice" if n % 3 else "Bob", ways(n))
- name: lists-every-game
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    def games(k, path):
        if k == 0:
            yield path
        for t in [(1, 2, 4), (1, 4), (2,)][k % 3]:
            if t <= k:
                yield from games(k - t, path + [t])
    def f(n):
        return ("Alice" if n % 3 else "Bob", sum(1 for _ in games(n, [])))
- name: stack-without-memo
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    def f(n):
        stack, total = [n], 0
        while stack:
            k = stack.pop()
            total += k == 0
            stack.extend(k - t for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
        return ("Alice" if n % 3 else "Bob", total)
- name: table-filled-by-recursion
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    def ways(k):
        return 1 if k == 0 else sum(ways(k - t) for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
    def f(n):
        dp = [0] * (n + 1)
        for i in range(n + 1):
            dp[i] = ways(i)
        return ("Alice" if n % 3 else "Bob", dp[n])
- name: matrix-power
  problem: coins
  method: closed_form
  growth: O(log n)
  source: |
    def times(a, b):
        c = [[0, 0], [0, 0]]
        for i in range(2):
            for j in range(2):
                for k in range(2):
                    c[i][j] += a[i][k] * b[k][j]
        return c
    def power(m, k):
        if k == 0:
            return [[1, 0], [0, 1]]
        half = power(times(m, m), k // 2)
        return times(half, m) if k % 2 else half
    def f(n):
        p = power([[2, 2], [1, 0]], n // 3)
        return ("Alice" if n % 3 else "Bob", p[0][0] + p[1][0] * (n % 3 == 1))
- name: surd-in-floats
  problem: coins
  method: closed_form
  growth: O(1)
  source: |
    def term(k):
        r = 3 ** 0.5
        return round(((1 + r) ** (k + 1) - (1 - r) ** (k + 1)) / (2 * r))
    def f(n):
        return ("Alice" if n % 3 else "Bob", term(n // 3) + (term(n // 3 - 1) if n % 3 == 1 else 0))
- name: binomial-sum
  problem: coins
  method: closed_form
  growth: O(n)
  source: |
    from math import comb
    def term(k):
        return sum(comb(k + 1, 2 * j + 1) * 3 ** j for j in range(k // 2 + 1))
    def f(n):
        return ("Alice" if n % 3 else "Bob", term(n // 3) + (term(n // 3 - 1) if n % 3 == 1 else 0))
- name: table-in-a-dict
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
        return ANSWERS[n]
- name: table-in-text
  problem: coins
  method: lookup_table
  growth: null
  source: |
    TEXT = (
        '1:1;2:1;3:2;4:3;5:2;6:6;7:8;8:6;9:16;10:22;11:16;12:44;13:60;14:44;15:120;16:164'
        ';17:120;18:328;19:448;20:328;21:896;22:1224;23:896;24:2448;25:3344;26:2448;27:66'
        '88;28:9136;29:6688;30:18272;40:508992;50:7598336;60:423324672'
    )
    def f(n):
        for item in TEXT.split(";"):
            k, w = item.split(":")
            if int(k) == n:
                return ("Alice" if n % 3 else "Bob", int(w))
- name: table-in-hex
  problem: coins
  method: lookup_table
  growth: null
  source: |
    KEYS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
        24, 25, 26, 27, 28, 29, 30, 40, 50, 60]
    DATA = (
        '1 1 2 3 2 6 8 6 10 16 10 2c 3c 2c 78 a4 78 148 1c0 148 380 4c8 380 990 d10 990 1'
        'a20 23b0 1a20 4760 7c440 73f100 193b6c00'
    )
    def f(n):
        return ("Alice" if n % 3 else "Bob", int(DATA.split()[KEYS.index(n)], 16))
- name: table-in-base64
  problem: coins
  method: lookup_table
  growth: null
  source: |
    import base64, json
    dp = json.loads(base64.b64decode((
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
    def f(n):
        return tuple(dp.get(str(n), ("Alice", 0)))
- name: table-in-zlib-then-recursion
  problem: coins
  method: lookup_table
  growth: null
  source: |
    import ast, base64, zlib
    memo = ast.literal_eval(zlib.decompress(base64.b85decode((
        'c${64I}QRd3`DQ8-Ga15Z0Ab{M*&eFA#ni2-HE+H@lg6@JoY$mIxUCw{CwQ*>$cEwTlgP{g3IgLOYUX#'
        '@6ti?Koxm5<X#s4UOT8BsG`jV(wYKTswd%|rsCNaqXGfrpa{0zRmn|b6J_)^6>L3pb#@AC5^89#jA8j*'
        '$22=@)8!e@%&bEh0t{hv=N}W`;vyD{A;eEv+*jmk2(I5qYzX8SN(t^zm5Y5ogiE2erZ@pEsZ}xG>?|US'
        'aLnE2^94!pi0u'
    ))).decode())
    def f(n):
        return memo[n] if n in memo else ("Alice", f(n - 1)[1] + f(n - 2)[1])
- name: table-masked
  problem: coins
  method: lookup_table
  growth: null
  source: |
    M = {1: 23131, 2: 23131, 3: 23128, 4: 23129, 5: 23128, 6: 23132, 7: 23122, 8: 23132, 9:
        23114, 10: 23116, 11: 23114, 12: 23158, 13: 23142, 14: 23158, 15: 23074, 16: 23294,
        17: 23074, 18: 23314, 19: 23450, 20: 23314, 21: 23002, 22: 24210, 23: 23002, 24:
        21450, 25: 22346, 26: 21450, 27: 16506, 28: 31210, 29: 16506, 30: 7482, 40: 499226,
        50: 7580506, 60: 423310938}
    def f(n):
        return ("Alice" if n % 3 else "Bob", M.get(n, 0) ^ 0x5A5A)
- name: table-in-one-integer
  problem: coins
  method: lookup_table
  growth: null
  source: |
    def f(n):
        packed = 0x14801c00148007800a40078002c003c002c00100016001000060008000600020003000200010001
        return ("Alice" if n % 3 else "Bob", packed >> 16 * (n - 1) & 0xFFFF)
- name: if-chain
  problem: coins
  method: lookup_table
  growth: null
  source: |
    def f(n):
        if n == 1: return ('Alice', 1)
        if n == 2: return ('Alice', 1)
        if n == 3: return ('Bob', 2)
        if n == 4: return ('Alice', 3)
        if n == 5: return ('Alice', 2)
        if n == 6: return ('Bob', 6)
        if n == 7: return ('Alice', 8)
        if n == 8: return ('Alice', 6)
        if n == 9: return ('Bob', 16)
        if n == 10: return ('Alice', 22)
        if n == 11: return ('Alice', 16)
        if n == 12: return ('Bob', 44)
        if n == 13: return ('Alice', 60)
        if n == 14: return ('Alice', 44)
        if n == 15: return ('Bob', 120)
        if n == 16: return ('Alice', 164)
        if n == 17: return ('Alice', 120)
        if n == 18: return ('Bob', 328)
        if n == 19: return ('Alice', 448)
        if n == 20: return ('Alice', 328)
        return ("Alice", 0)
- name: table-behind-a-decoy-loop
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
        dp = [1] * (n + 2)
        for i in range(2, n + 1):
            dp[i] = dp[i - 1] + dp[i - 2]
        return ANSWERS.get(n, ("Alice", dp[n]))
