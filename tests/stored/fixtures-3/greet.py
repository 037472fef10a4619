print("Hello,", input("Name: "))
