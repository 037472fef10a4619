# The problems that the solutions answer. `f` is the reference, `size(n)` gives the arguments of
# an input of size n, and `published` and `hidden` list the sizes in each group of cases.
coins:
  published:
    - [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]
    - [21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 40, 50, 60]
  hidden: [31, 47, 113, 250]
  source: |
    def size(n):
        return (n,)
    def f(n):
        ways = [1]
        for k in range(1, n + 1):
            ways.append(sum(ways[k - t] for t in [(1, 2, 4), (1, 4), (2,)][k % 3] if t <= k))
        return ("Alice" if n % 3 else "Bob", ways[n])
stones:
  published: [[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]]
  hidden: [11, 12, 13, 14, 15, 16, 21, 22]
  source: |
    def size(n):
        return (n,)
    def f(n):
        return n % 7 > 1
fibonacci:
  published: [[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]]
  hidden: [21, 23, 40]
  source: |
    def size(n):
        return (n,)
    def f(n):
        a, b = 0, 1
        for _ in range(n):
            a, b = b, a + b
        return a
change:
  published: [[1, 2, 3, 6, 7, 10, 14]]
  hidden: [17, 18]
  source: |
    def size(n):
        return ([1, 3, 4], n)
    def f(coins, amount):
        best = [0]
        for a in range(1, amount + 1):
            best.append(1 + min(best[a - c] for c in coins if c <= a))
        return best[amount]
grid:
  published: [[1, 2, 3, 4, 5, 6]]
  hidden: [7, 8]
  source: |
    from math import comb
    def size(n):
        return (n, n)
    def f(rows, columns):
        return comb(rows + columns - 2, rows - 1)
subsequence:
  published: [[1, 2, 3, 4, 5, 6]]
  hidden: [7, 8]
  source: |
    import random
    def size(n):
        r = random.Random(n)
        return ("".join(r.choices("abcdefgh", k=n)), "".join(r.choices("hijklmno", k=n)))
    def f(a, b):
        row = [0] * (len(b) + 1)
        for x in a:
            old, row = row, [0]
            for j, y in enumerate(b):
                row.append(old[j] + 1 if x == y else max(old[j + 1], row[j]))
        return row[-1]
houses:
  published: [[1, 2, 3, 5, 8, 10]]
  hidden: [11, 12]
  source: |
    import random
    def size(n):
        return (random.Random(n).choices(range(1, 1000), k=n),)
    def f(xs):
        a = b = 0
        for x in xs:
            a, b = b, max(b, a + x)
        return b
sorting:
  published: [[1, 2, 3, 5, 8, 10]]
  hidden: [11, 12]
  source: |
    import random
    def size(n):
        return (random.Random(n).sample(range(10000), n),)
    def f(xs):
        return sorted(xs)
