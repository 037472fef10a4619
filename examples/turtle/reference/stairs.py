"""Ask for a number of steps, and draw the outline of a staircase with that many.

Each step is 30 high and 30 deep. The stairs start at (0, 0), and rise to the right. The outline
has the back wall and the floor too.
"""

import turtle

STEP = 30

steps = int(input("How many steps? "))
pen = turtle.Turtle()
for number in range(steps):
    pen.goto(number * STEP, (number + 1) * STEP)
    pen.forward(STEP)
pen.goto(steps * STEP, 0)
pen.home()
turtle.done()
