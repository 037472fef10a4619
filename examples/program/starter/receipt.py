"""Run as `python receipt.py FILE`; with no FILE, exit with a message.

Ask for prices until `done` is typed, and answer anything else with `Not a price`. Then print
`Total: 3.50`, and write a line such as `1. 1.50` to FILE for each price.
"""
