"""What leaves the instructor's machine: the students' kit and Gradescope's autograder."""
