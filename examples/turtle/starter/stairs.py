"""Ask for a number of steps, and draw the outline of a staircase with that many.

Each step is 30 high and 30 deep. The stairs start at (0, 0), and rise to the right. The outline
has the back wall and the floor too.
"""

import turtle

# Your code here
