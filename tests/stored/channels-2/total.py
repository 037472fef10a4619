import sys

numbers = []
try:
    while True:
        numbers.append(int(input()))
except EOFError:
    if not numbers:
        sys.exit("No numbers")
print(sum(numbers))
