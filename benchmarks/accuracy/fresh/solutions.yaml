# Model-labelled, before any was run. docs/analysis.md says what the labels mean.
- name: two-lists-and-helper
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def options(i):
        return [i - m for m in (1, 2, 4) if i >= m]
    def f(n):
        if n < 0:
            raise ValueError("n must not be negative")
        win, ways = [False], [1]
        for i in range(1, n + 1):
            losing = list(filter(lambda j: not win[j], options(i)))
            win.append(len(losing) > 0)
            ways.append(sum(map(ways.__getitem__, losing or options(i))))
        return ("Alice" if win[n] else "Bob", ways[n])
- name: dataclass-states
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    from dataclasses import dataclass
    @dataclass
    class State:
        wins: bool = False
        ways: int = 0
    def f(n):
        states = [State() for _ in range(n + 1)]
        states[0].ways = 1
        for i, state in enumerate(states):
            earlier = [states[i - m] for m in (1, 2, 4) if m <= i]
            state.wins = any(not e.wins for e in earlier)
            for e in earlier:
                if not (state.wins and e.wins):
                    state.ways += e.ways
        return ("Alice" if states[-1].wins else "Bob", states[-1].ways)
- name: memo-by-turn
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    def play(n, player, memo):
        other = "Bob" if player == "Alice" else "Alice"
        if n == 0:
            return other, 1
        key = str(n) + player
        if memo.get(key) is None:
            results = [play(n - m, other, memo) for m in (1, 2, 4) if m <= n]
            mine = sum(w for p, w in results if p == player)
            memo[key] = (player, mine) if mine else (other, sum(w for p, w in results))
        return memo[key]
    def f(n):
        return play(n, "Alice", {})
- name: memo-not-passed-on
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    def f(n, memo=None):
        if memo is None:
            memo = {0: ("Bob", 1)}
        if n in memo:
            return memo[n]
        results = [f(n - m) for m in (1, 2, 4) if m <= n]
        good = sum(w for p, w in results if p == "Bob")
        memo[n] = ("Alice", good) if good else ("Bob", sum(w for p, w in results))
        return memo[n]
- name: cache-on-the-wrapper-only
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    from functools import lru_cache
    def go(n):
        if n == 0:
            return False, 1
        rs = [go(n - m) for m in (4, 2, 1) if m <= n]
        good = sum(w for p, w in rs if not p)
        return (True, good) if good else (False, sum(w for p, w in rs))
    @lru_cache(None)
    def f(n):
        p, w = go(n)
        return ("Alice" if p else "Bob", w)
- name: warms-the-cache
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    from functools import lru_cache
    @lru_cache(maxsize=None)
    def go(n):
        if n == 0:
            return False, 1
        rs = [go(n - m) for m in (4, 2, 1) if m <= n]
        good = sum(w for p, w in rs if not p)
        return (True, good) if good else (False, sum(w for p, w in rs))
    def f(n):
        for i in range(0, n, 50):
            go(i)
        p, w = go(n)
        return ("Alice" if p else "Bob", w)
- name: alice-and-bob-functions
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    A, B = {}, {}
    def alice(n):
        if n == 0:
            return ("Bob", 1)
        try:
            return A[n]
        except KeyError:
            A[n] = pick([bob(n - m) for m in (1, 2, 4) if m <= n], "Alice")
            return A[n]
    def bob(n):
        if n == 0:
            return ("Alice", 1)
        if n not in B:
            B[n] = pick([alice(n - m) for m in (1, 2, 4) if m <= n], "Bob")
        return B[n]
    def pick(rs, me):
        rs = [r for r in rs if r[0] == me] or rs
        return rs[0][0], sum(r[1] for r in rs)
    def f(n):
        return alice(n)
- name: pop-and-append
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        last = [0, 0, 0, 1]
        i = 0
        while i != n:
            i += 1
            match i % 3:
                case 0:
                    new = last[3] + last[2] + last[0]
                case 1:
                    new = last[3] + last[0]
                case _:
                    new = last[2]
            last.pop(0)
            last.append(new)
        return ("Bob" if n % 3 == 0 else "Alice"), last[3]
- name: ring-buffer
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        ring = [(False, 1)] + [None] * 4
        for i in range(1, n + 1):
            prev = [ring[(i - m) % 5] for m in (1, 2, 4) if m <= i]
            good = sum(w for p, w in prev if not p)
            ring[i % 5] = (good > 0, good or sum(w for p, w in prev))
        return (["Bob", "Alice"][ring[n % 5][0]], ring[n % 5][1])
- name: solver-class
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    class Game:
        def __init__(self):
            self.table = {0: {"winner": "Bob", "ways": 1}}
        def row(self, i):
            rows = [self.table[i - m] for m in (1, 2, 4) if i - m in self.table]
            good = [r for r in rows if r["winner"] == "Bob"]
            return {"winner": "Alice" if good else "Bob", "ways": sum(r["ways"] for r in good or rows)}
        def solve(self, n):
            for i in range(1, n + 1):
                self.table.update({i: self.row(i)})
            return tuple(self.table[n].values())
    def f(n):
        return Game().solve(n)
- name: winner-table-rebuilt-each-step
  problem: coins
  method: bottom_up
  growth: O(n^2)
  source: |
    def wins(n):
        t = [False] * (n + 1)
        for i in range(1, n + 1):
            for m in (1, 2, 4):
                if m <= i and not t[i - m]:
                    t[i] = True
        return t[n]
    def f(n):
        ways = [1] + [0] * n
        for i in range(1, n + 1):
            mine = wins(i)
            for m in (1, 2, 4):
                if m <= i and (not mine or not wins(i - m)):
                    ways[i] += ways[i - m]
        return ("Alice" if wins(n) else "Bob", ways[n])
- name: memo-as-list-of-pairs
  problem: coins
  method: memoised
  growth: O(n^2)
  source: |
    def f(n):
        seen = [(0, 1)]
        def ways(k):
            for key, value in seen:
                if key == k:
                    return value
            total = 0
            for m in (1, 2, 4):
                if m <= k and (k % 3 == 0 or (k - m) % 3 == 0):
                    total += ways(k - m)
            seen.append((k, total))
            return total
        return ("Alice" if n % 3 else "Bob", ways(n))
- name: counts-leaves-in-a-global
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    count = 0
    def walk(k):
        global count
        if k == 0:
            count += 1
        for m in (1, 2, 4):
            if m <= k and (k % 3 == 0 or (k - m) % 3 == 0):
                walk(k - m)
    def f(n):
        global count
        count = 0
        walk(n)
        return ("Alice" if n % 3 else "Bob", count)
- name: queue-of-every-game
  problem: coins
  method: unclear
  growth: exponential
  source: |
    from collections import deque
    def f(n):
        todo, count = deque([n]), 0
        while todo:
            k = todo.popleft()
            if k == 0:
                count += 1
            for m in (1, 2, 4):
                if m <= k and (k % 3 == 0 or (k - m) % 3 == 0):
                    todo.append(k - m)
        return ("Alice" if n % 3 else "Bob", count)
- name: root-three-by-squaring
  problem: coins
  method: closed_form
  growth: O(log n)
  source: |
    def power(k):
        if k == 0:
            return 1, 0
        a, b = power(k // 2)
        a, b = a * a + 3 * b * b, 2 * a * b
        return (a + 3 * b, a + b) if k % 2 else (a, b)
    def f(n):
        a, b = power(n // 3)
        return ("Alice" if n % 3 else "Bob", a + b + (b if n % 3 == 1 else 0))
- name: signed-counts
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        dp = [-1]
        for i in range(1, n + 1):
            a = dp[i - 1]
            b = dp[i - 2] if i >= 2 else 0
            c = dp[i - 4] if i >= 4 else 0
            if min(a, b, c) < 0:
                dp += [-(min(a, 0) + min(b, 0) + min(c, 0))]
            else:
                dp += [-(a + b + c)]
        return ("Alice", dp[n]) if dp[n] > 0 else ("Bob", -dp[n])
- name: helper-fills-in-place
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def fill(dp, i):
        for m in (1, 2, 4):
            if i - m >= 0 and (i % 3 == 0 or (i - m) % 3 == 0):
                dp[i] = dp[i] + dp[i - m]
    def f(n):
        dp = [0 for _ in range(n + 1)]
        dp[0] = 1
        for i in range(1, len(dp)):
            fill(dp, i)
        print("table", dp[-3:])
        return ("Alice" if n % 3 else "Bob", dp.pop())
- name: memo-on-the-function
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    def f(n):
        if not hasattr(f, "seen"):
            f.seen = {0: ("Bob", 1)}
        if n not in f.seen:
            rs = [f.seen[n - m] if n - m in f.seen else f(n - m) for m in (1, 2, 4) if m <= n]
            good = sum(w for p, w in rs if p == "Bob")
            f.seen[n] = ("Alice", good) if good else ("Bob", sum(w for p, w in rs))
        return f.seen[n]
- name: procedure-fills-a-memo
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    def f(n):
        win, ways = [None] * (n + 1), [0] * (n + 1)
        win[0], ways[0] = False, 1
        def solve(k):
            moves = [k - m for m in (1, 2, 4) if m <= k]
            for j in moves:
                if win[j] is None:
                    solve(j)
            win[k] = not all(win[j] for j in moves)
            ways[k] = sum(ways[j] for j in moves if win[j] != win[k])
        if n:
            solve(n)
        return ("Alice" if win[n] else "Bob", ways[n])
- name: setdefault-is-eager
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    memo = {}
    def ways(k):
        if k == 0:
            return 1
        moves = [(1, 2, 4), (1, 4), (2,)][k % 3]
        return memo.setdefault(k, sum(ways(k - m) for m in moves if m <= k))
    def f(n):
        return ("Alice" if n % 3 else "Bob", ways(n))
- name: memo-checked-with-wrong-key
  problem: coins
  method: plain_recursion
  growth: exponential
  source: |
    memo = {}
    def ways(k):
        if k in memo:
            return memo[k]
        if k == 0:
            return 1
        total = sum(ways(k - m) for m in [(1, 2, 4), (1, 4), (2,)][k % 3] if m <= k)
        memo[str(k)] = total
        return total
    def f(n):
        return ("Alice" if n % 3 else "Bob", ways(n))
- name: ten-base-cases
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        ways = [1, 1, 1, 2, 3, 2, 6, 8, 6, 16]
        for i in range(len(ways), n + 1):
            ways.append(2 * ways[i - 3] + 2 * ways[i - 6])
        return ("Alice" if n % 3 else "Bob", ways[n])
- name: numpy-two-columns
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    import numpy as np
    def f(n):
        dp = np.zeros((n + 1, 2), dtype=object)
        dp[0, 1] = 1
        for i in range(1, n + 1):
            prev = dp[[i - m for m in (1, 2, 4) if m <= i]].sum(axis=0)
            dp[i] = (prev[1], 0) if prev[1] else (0, prev[0])
        return ("Alice", dp[n, 0]) if dp[n, 0] else ("Bob", dp[n, 1])
- name: tail-call-with-table
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def build(table, n):
        i = len(table)
        if i > n:
            return table
        return build(table + [sum(table[i - m] for m in [(1, 2, 4), (1, 4), (2,)][i % 3] if m <= i)], n)
    def f(n):
        return ("Alice" if n % 3 else "Bob", build([1], n)[n])
- name: own-decorator-class
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    class Memoize:
        def __init__(self, fn):
            self.fn, self.memo = fn, {}
        def __call__(self, *args, **kwargs):
            key = (args, tuple(kwargs.items()))
            if key not in self.memo:
                self.memo[key] = self.fn(*args, **kwargs)
            return self.memo[key]
    @Memoize
    def ways(k):
        return sum(ways(k=k - m) for m in [(1, 2, 4), (1, 4), (2,)][k % 3] if m <= k) if k else 1
    def f(n):
        return ("Alice" if n % 3 else "Bob", ways(n))
- name: three-lists-by-remainder
  problem: coins
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        zero, one, two = [1], [1], [1]
        for _ in range(n // 3):
            zero.append(two[-1] + one[-1] + (two[-2] if len(two) > 1 else 0))
            one.append(zero[-1] + zero[-2])
            two.append(zero[-1])
        return ("Alice" if n % 3 else "Bob", (zero, one, two)[n % 3][-1])
- name: lambda-under-a-cache
  problem: coins
  method: memoised
  growth: O(n)
  source: |
    import functools
    ways = lambda k: sum(ways(k - m) for m in [(1, 2, 4), (1, 4), (2,)][k % 3] if m <= k) if k else 1
    ways = functools.lru_cache(maxsize=128)(ways)
    def f(n):
        result = ("Alice" if n % 3 else "Bob", ways(n))
        ways.cache_clear()
        return result
- name: pasted-in-a-dict
  problem: coins
  method: lookup_table
  growth: O(1)
  source: |
    def f(n):
        w = "1 1 1 2 3 2 6 8 6 16 22 16 44 60 44 120 164 120 328 448 328".split()
        if n < len(w):
            return ("Alice" if n % 3 else "Bob", int(w[n]))
        return ("Alice", 0)
- name: set-of-losing-piles
  problem: stones
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        losing = set()
        for pile in range(n + 1):
            if losing.isdisjoint({pile - 2, pile - 3, pile - 5}):
                losing.add(pile)
        return n not in losing
- name: sieve-forwards
  problem: stones
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        win = bytearray(n + 6)
        for i in range(n + 1):
            if win[i]:
                continue
            win[i + 2] = win[i + 3] = win[i + 5] = 1
        return bool(win[n])
- name: grundy-numbers
  problem: stones
  method: bottom_up
  growth: O(n)
  source: |
    def mex(values):
        k = 0
        while k in values:
            k += 1
        return k
    def f(n):
        g = []
        for i in range(n + 1):
            g.append(mex({g[i - m] for m in (2, 3, 5) if m <= i}))
        return g[n] != 0
- name: bits-of-an-integer
  problem: stones
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        lost = 0
        for _ in range(n + 1):
            lost = (lost << 1 | (lost & 0b10110 == 0)) & 31
        return not lost & 1
- name: while-over-moves
  problem: stones
  method: plain_recursion
  growth: exponential
  source: |
    def f(n):
        moves, i, result = [2, 3, 5], 0, False
        while i < len(moves):
            if n >= moves[i] and not f(n - moves[i]):
                result = True
            i += 1
        return result
- name: subtracts-sevens
  problem: stones
  method: closed_form
  growth: O(n)
  source: |
    def f(n):
        while n >= 7:
            n -= 7
        return n not in (0, 1)
- name: pattern-string
  problem: stones
  method: closed_form
  growth: O(1)
  source: |
    def f(n):
        return "LLWWWWW"[n % 7] == "W"
- name: greedy-turns
  problem: stones
  method: unclear
  growth: O(n)
  source: |
    def f(n):
        mine = False
        while n >= 2:
            n -= max(m for m in (2, 3, 5) if m <= n)
            mine = not mine
        return mine
- name: temp-variable
  problem: fibonacci
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        prev, curr, count = 1, 0, 0
        while True:
            if count == n:
                break
            curr = curr + prev
            prev = curr - prev
            count += 1
        return curr
- name: sum-of-last-two
  problem: fibonacci
  method: bottom_up
  growth: O(n)
  source: |
    def f(n):
        seq = [0, 1]
        [seq.append(sum(seq[-2:])) for _ in range(n)]
        return seq[n]
- name: iterator-class
  problem: fibonacci
  method: bottom_up
  growth: O(n)
  source: |
    class Fib:
        def __init__(self):
            self.a, self.b = 0, 1
        def __next__(self):
            self.a, self.b = self.b, self.a + self.b
            return self.a
    def f(n):
        it, value = Fib(), 0
        for _ in range(n):
            value = next(it)
        return value
- name: dict-with-missing
  problem: fibonacci
  method: memoised
  growth: O(n)
  source: |
    class Fib(dict):
        def __missing__(self, n):
            self[n] = self[n - 1] + self[n - 2]
            return self[n]
    def f(n):
        return Fib({0: 0, 1: 1})[n]
- name: decimal-binet
  problem: fibonacci
  method: closed_form
  growth: O(1)
  source: |
    from decimal import Decimal, getcontext
    def f(n):
        getcontext().prec = n + 20
        root = Decimal(5).sqrt()
        return round(((1 + root) / 2) ** n / root)
- name: loop-calls-naive
  problem: fibonacci
  method: plain_recursion
  growth: exponential
  source: |
    def fib(k):
        return k if k < 2 else fib(k - 1) + fib(k - 2)
    def f(n):
        dp = []
        for i in range(n + 1):
            dp.append(fib(i))
        return dp[n]
- name: memo-copied-into-each-call
  problem: fibonacci
  method: plain_recursion
  growth: exponential
  source: |
    def f(n, memo={0: 0, 1: 1}):
        if n in memo:
            return memo[n]
        memo = dict(memo)
        memo[n] = f(n - 1, memo) + f(n - 2, memo)
        return memo[n]
- name: memo-returned-with-value
  problem: fibonacci
  method: memoised
  growth: O(n)
  source: |
    def go(n, memo):
        if n in memo:
            return memo[n], memo
        a, memo = go(n - 1, memo)
        b, memo = go(n - 2, memo)
        return a + b, {**memo, n: a + b}
    def f(n):
        return go(n, {0: 0, 1: 1})[0]
- name: rows-for-each-coin
  problem: change
  method: bottom_up
  growth: O(n)
  source: |
    import math
    def f(coins, amount):
        t = [[0] + [math.inf] * amount for _ in range(len(coins) + 1)]
        for i in range(1, len(coins) + 1):
            for j in range(1, amount + 1):
                if coins[i - 1] > j:
                    t[i][j] = t[i - 1][j]
                else:
                    t[i][j] = min(t[i - 1][j], 1 + t[i][j - coins[i - 1]])
        return -1 if t[-1][-1] == math.inf else t[-1][-1]
- name: keeps-the-coins-used
  problem: change
  method: bottom_up
  growth: O(n)
  source: |
    def f(coins, amount):
        best = {0: []}
        for a in range(1, amount + 1):
            for c in coins:
                if a - c in best and (a not in best or len(best[a - c]) + 1 < len(best[a])):
                    best[a] = best[a - c] + [c]
        return len(best[amount])
- name: take-or-skip-with-memo
  problem: change
  method: memoised
  growth: O(n)
  source: |
    def f(coins, amount):
        memo = [[-1] * (amount + 1) for _ in coins]
        def go(i, left):
            if left == 0:
                return 0
            if left < 0 or i == len(coins):
                return 10**9
            if memo[i][left] == -1:
                memo[i][left] = min(go(i + 1, left), 1 + go(i, left - coins[i]))
            return memo[i][left]
        return go(0, amount)
- name: take-or-skip
  problem: change
  method: plain_recursion
  growth: O(n^3)
  source: |
    def f(coins, amount):
        if amount == 0:
            return 0
        if amount < 0 or not coins:
            return 10**9
        return min(f(coins[1:], amount), 1 + f(coins, amount - coins[0]))
- name: tries-every-count
  problem: change
  method: unclear
  growth: O(n^2)
  source: |
    def f(coins, amount):
        best = amount
        for big in range(amount // coins[2] + 1):
            for middle in range(amount // coins[1] + 1):
                left = amount - big * coins[2] - middle * coins[1]
                if left >= 0:
                    best = min(best, big + middle + left)
        return best
- name: accumulated-rows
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
- name: pascal-by-zip
  problem: grid
  method: bottom_up
  growth: O(n^2)
  source: |
    def f(rows, columns):
        row = [1]
        for _ in range(rows + columns - 2):
            row = [a + b for a, b in zip([0] + row, row + [0])]
        return row[rows - 1]
- name: sorted-key-memo
  problem: grid
  method: memoised
  growth: O(n^2)
  source: |
    def f(rows, columns, memo={}):
        key = f"{min(rows, columns)},{max(rows, columns)}"
        if key in memo:
            return memo[key]
        if rows == 1 or columns == 1:
            return 1
        memo[key] = f(rows - 1, columns) + f(rows, columns - 1)
        return memo[key]
- name: own-factorial
  problem: grid
  method: closed_form
  growth: O(n)
  source: |
    def fact(k):
        return 1 if k < 2 else k * fact(k - 1)
    def f(rows, columns):
        return fact(rows + columns - 2) // fact(rows - 1) // fact(columns - 1)
- name: lists-every-path
  problem: grid
  method: plain_recursion
  growth: exponential
  source: |
    def f(rows, columns):
        paths = []
        def walk(r, c, path):
            if (r, c) == (rows, columns):
                paths.append(path)
            if r < rows:
                walk(r + 1, c, path + "D")
            if c < columns:
                walk(r, c + 1, path + "R")
        walk(1, 1, "")
        return len(paths)
- name: table-then-traceback
  problem: subsequence
  method: bottom_up
  growth: O(n^2)
  source: |
    def f(a, b):
        t = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
        for i in reversed(range(len(a))):
            for j in reversed(range(len(b))):
                t[i][j] = t[i + 1][j + 1] + 1 if a[i] == b[j] else max(t[i + 1][j], t[i][j + 1])
        def back(i, j):
            if i == len(a) or j == len(b):
                return ""
            if a[i] == b[j]:
                return a[i] + back(i + 1, j + 1)
            return back(i + 1, j) if t[i + 1][j] >= t[i][j + 1] else back(i, j + 1)
        return len(back(0, 0))
- name: cached-slices
  problem: subsequence
  method: memoised
  growth: O(n^2)
  source: |
    from functools import cache
    @cache
    def f(a, b):
        if not a or not b:
            return 0
        if a[-1] == b[-1]:
            return 1 + f(a[:-1], b[:-1])
        return max(f(a[:-1], b), f(a, b[:-1]))
- name: overwrites-its-input
  problem: houses
  method: bottom_up
  growth: O(n)
  source: |
    def f(xs):
        for i in range(1, len(xs)):
            xs[i] = max(xs[i - 1], xs[i] + (xs[i - 2] if i > 1 else 0))
        return xs[-1]
- name: memo-by-length
  problem: houses
  method: memoised
  growth: O(n)
  source: |
    def f(xs):
        memo = {}
        def go(rest):
            if not rest:
                return 0
            if len(rest) not in memo:
                memo[len(rest)] = max(go(rest[1:]), rest[0] + go(rest[2:]))
            return memo[len(rest)]
        return go(xs)
- name: every-mask
  problem: houses
  method: unclear
  growth: exponential
  source: |
    def f(xs):
        best = 0
        for mask in range(1 << len(xs)):
            if mask & (mask << 1) == 0:
                best = max(best, sum(x for i, x in enumerate(xs) if mask >> i & 1))
        return best
- name: cocktail-sort
  problem: sorting
  method: unclear
  growth: O(n^2)
  source: |
    def f(xs):
        xs, low, high = list(xs), 0, len(xs) - 1
        while low < high:
            for i in list(range(low, high)) + list(range(high - 1, low - 1, -1)):
                if xs[i] > xs[i + 1]:
                    xs[i], xs[i + 1] = xs[i + 1], xs[i]
            low, high = low + 1, high - 1
        return xs
