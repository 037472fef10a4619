import turtle

for step in range(int(input())):
    turtle.left(90)
    turtle.forward(30)
    turtle.right(90)
    turtle.forward(30)
turtle.home()
turtle.mainloop()
