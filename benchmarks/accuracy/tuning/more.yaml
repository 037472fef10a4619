# Model-labelled. docs/analysis.md says what the labels mean.
- name: winner-names-in-rows
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        rows = [["Bob", 1]] + [["", 0] for _ in range(n)]
        for i in range(1, n + 1):
            tally = {"Alice": 0, "Bob": 0}
            for take in [1, 2, 4]:
                if i - take >= 0:
                    who, ways = rows[i - take]
                    tally[who] += ways
            rows[i][0] = "Alice" if tally["Bob"] else "Bob"
            rows[i][1] = tally["Bob"] or tally["Alice"]
        return tuple(rows[n])
- name: counts-down-from-n
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    from collections import Counter
    def f(n):
        paths = Counter({n: 1})
        for pile in range(n, 0, -1):
            here = paths.pop(pile, 0)
            for take in (1, 2, 4):
                if take <= pile and (pile % 3 == 0 or (pile - take) % 3 == 0):
                    paths[pile - take] += here
        return ("Alice" if n % 3 else "Bob", paths[0])
- name: numpy-roll
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    import numpy as np
    WEIGHTS = np.array([[1, 1, 0, 1], [1, 0, 0, 1], [0, 1, 0, 0]], dtype=object)
    def f(n):
        last = np.array([1, 0, 0, 0], dtype=object)
        for i in range(1, n + 1):
            new = WEIGHTS[i % 3].dot(last)
            last = np.roll(last, 1)
            last[0] = new
        return ("Alice" if n % 3 else "Bob", last[0])
- name: named-tuples-in-a-default
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    from collections import namedtuple
    Result = namedtuple("Result", "winner ways")
    def combine(*replies):
        bob = [r.ways for r in replies if r.winner == "Bob"]
        return Result("Alice", sum(bob)) if bob else Result("Bob", sum(r.ways for r in replies))
    def f(n, known=[Result("Bob", 1)]):
        for i in range(len(known), n + 1):
            known.append(combine(*(known[i - t] for t in (1, 2, 4) if t <= i)))
        return known[n]
- name: coroutine
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def machine():
        window = (0, 0, 0, 1)
        while True:
            takes = yield window[-1]
            window = (*window[1:], sum(window[-t] for t in takes))
    def f(n):
        m = machine()
        ways = next(m)
        for i in range(1, n + 1):
            ways = m.send([(1, 2, 4), (1, 4), (2,)][i % 3])
        return ("Alice" if n % 3 else "Bob", ways)
- name: cached-static-method
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    import functools
    class Game:
        @staticmethod
        @functools.lru_cache
        def result(k):
            if k == 0:
                return False, 1
            replies = list(map(Game.result, [k - t for t in (1, 2, 4) if t <= k]))
            wins = not all(w for w, _ in replies)
            return wins, sum(c for w, c in replies if w != wins)
    def f(n):
        wins, ways = Game.result(n)
        return ("Alice" if wins else "Bob", ways)
- name: two-global-memos
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    WIN, WAYS = {0: False}, {0: 1}
    def fill(k):
        if k < 0 or k in WIN:
            return
        for t in (4, 2, 1):
            fill(k - t)
        options = [k - t for t in (1, 2, 4) if k >= t]
        WIN[k] = any(not WIN[o] for o in options)
        WAYS[k] = sum(WAYS[o] for o in options if WIN[o] != WIN[k])
    def f(n):
        fill(n)
        return ("Alice" if WIN[n] else "Bob", WAYS[n])
- name: stack-with-phases
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    def f(n):
        value = {0: 1}
        todo = [(n, False)]
        while len(todo) > 0:
            k, ready = todo.pop()
            kids = [k - t for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k]
            if ready:
                value[k] = sum(map(value.get, kids))
            elif k not in value:
                todo.append((k, True))
                todo += [(c, False) for c in kids]
        return ("Alice" if n % 3 else "Bob", value[n])
- name: two-players-recurse
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    def alice(k):
        return ("Bob", 1) if k == 0 else best("Alice", [bob(k - t) for t in (1, 2, 4) if t <= k])
    def bob(k):
        return ("Alice", 1) if k == 0 else best("Bob", [alice(k - t) for t in (1, 2, 4) if t <= k])
    def best(me, results):
        mine = [r for r in results if r[0] == me] or results
        return mine[0][0], sum(r[1] for r in mine)
    def f(n):
        return alice(n)
- name: decorator-that-forgets
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    def memoize(g):
        def inner(k):
            cache = {}
            if k not in cache:
                cache[k] = g(k)
            return cache[k]
        return inner
    @memoize
    def ways(k):
        return 1 if k == 0 else sum(ways(k - t) for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k)
    def f(n):
        return ("Alice" if n % 3 else "Bob", ways(n))
- name: matrix-class
  problem: coins
  method: closed_form
  growth: O(log n)
  source: |
    class M:
        def __init__(self, *cells):
            self.cells = cells
        def __mul__(self, other):
            (a, b, c, d), (e, g, h, i) = self.cells, other.cells
            return M(a * e + b * h, a * g + b * i, c * e + d * h, c * g + d * i)
    def f(n):
        out = M(1, 0, 0, 1)
        for bit in format(n // 3, "b"):
            out = out * out
            if bit == "1":
                out = out * M(2, 2, 1, 0)
        return ("Alice" if n % 3 else "Bob", out.cells[0] + out.cells[2] * (n % 3 == 1))
- name: table-in-base-36
  problem: coins
  method: lookup_table
  growth: null
  source: |
    CODES = "1 1 2 3 2 6 8 6 g m g 18 1o 18 3c 4k 3c 94 cg 94".split()
    def f(n):
        return ("Alice" if n % 3 else "Bob", int(CODES[(n - 1) % len(CODES)], 36))
- name: table-as-characters
  problem: coins
  method: lookup_table
  growth: null
  source: |
    def f(n):
        return ("Alice" if n % 3 else "Bob", ord("eefgfjljtzt\x90\xa0\x90\xdc\u0108\xdc\u01ac\u0224\u01ac"[n - 1]) - 100)
- name: grundy-numbers
  problem: stones
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        g = []
        for i in range(n + 1):
            seen = {g[i - t] for t in (2, 3, 5) if t <= i}
            m = 0
            while m in seen:
                m += 1
            g.append(m)
        return g[n] != 0
- name: bits-of-history
  problem: stones
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        history = 0b11111
        for _ in range(n + 1):
            history = (history << 1 | (history & 0b10110 != 0b10110)) & 0b11111
        return bool(history & 1)
- name: dict-of-two
  problem: fibonacci
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        state = {"previous": 1, "current": 0}
        count = 0
        while count != n:
            state["previous"], state["current"] = state["current"], state["previous"] + state["current"]
            count += 1
        return state["current"]
- name: counts-its-calls
  problem: fibonacci
  method: plain_recursion
  growth: exponential
  source: |
    calls = 0
    def f(n):
        global calls
        calls += 1
        if n <= 2:
            return 1
        return f(n - 2) + f(n - 1)
- name: sets-by-level
  problem: change
  method: bottom_up
  growth: O(n^2)
  source: |
    def f(coins, amount):
        reached, used = {0}, 0
        while amount not in reached:
            reached = {r + c for r in reached for c in coins if r + c <= amount}
            used += 1
        return used
- name: take-or-leave-memo
  problem: change
  method: memoised
  growth: O(n)
  source: |
    def f(coins, amount):
        memo = {}
        def best(i, left):
            if left == 0:
                return 0
            if left < 0 or i == len(coins):
                return float("inf")
            key = f"{i},{left}"
            if key not in memo:
                memo[key] = min(best(i + 1, left), 1 + best(i, left - coins[i]))
            return memo[key]
        return best(0, amount)
- name: one-row-in-place
  problem: grid
  method: bottom_up
  growth: O(n^2)
  source: |
    def f(rows, columns):
        row = [1] + [0] * (columns - 1)
        for _ in range(rows):
            for j in range(1, columns):
                row[j] += row[j - 1]
        return row[columns - 1]
- name: walks-forward
  problem: grid
  method: plain_recursion
  growth: exponential
  source: |
    def f(rows, columns, r=1, c=1):
        if r > rows or c > columns:
            return 0
        if (r, c) == (rows, columns):
            return 1
        return f(rows, columns, r + 1, c) + f(rows, columns, r=r, c=c + 1)
- name: table-in-a-dict
  problem: subsequence
  method: bottom_up
  growth: O(n^2)
  source: |
    from collections import defaultdict
    from itertools import product
    def f(a, b):
        t = defaultdict(int)
        for i, j in product(range(len(a)), range(len(b))):
            t[i, j] = t[i - 1, j - 1] + 1 if a[i] == b[j] else max(t[i - 1, j], t[i, j - 1])
        return t[len(a) - 1, len(b) - 1]
- name: overwrites-its-input
  problem: houses
  method: bottom_up
  growth: O(n)
  source: |
    def f(xs):
        for i in range(1, len(xs)):
            xs[i] = max(xs[i - 1], xs[i] + (xs[i - 2] if i > 1 else 0))
        return xs[-1]
- name: selection-sort
  problem: sorting
  method: unclear
  growth: O(n^2)
  source: |
    def f(xs):
        out = []
        while xs:
            least = xs[0]
            for x in xs:
                if x < least:
                    least = x
            xs.remove(least)
            out.append(least)
        return out
