from turtle import *

n = int(textinput("Stairs", "Steps?"))
color("brown", "orange")
begin_fill()
forward(30 * n)
left(90)
forward(30 * n)
for _ in range(n):
    left(90)
    forward(30)
    left(90)
    forward(30)
    left(180)
end_fill()
exitonclick()
