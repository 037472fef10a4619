import sys

if len(sys.argv) != 2:
    sys.exit("usage: receipt.py FILE")

prices = []
while (line := input("Price: ")) != "done":
    try:
        prices.append(float(line))
    except ValueError:
        print("Not a price")

print(f"Total:  {sum(prices):.2f}")
with open(sys.argv[1], "w") as receipt:
    for number, price in enumerate(prices):
        receipt.write(f"{number}. {price:.2f}\n")
