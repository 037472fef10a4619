print("Bye,", input("Name: "))
