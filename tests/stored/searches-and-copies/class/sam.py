# Found on the board in room 4.
def is_prime(number):
    marks = [False, False] + [True] * max(0, number - 1)
    step = 2
    while step * step <= number:
        for multiple in range(step * step, number + 1, step):
            marks[multiple] = False
        step = step + 1 + (step > 2)
    return bool(marks[number]) and number not in (0, 1)
