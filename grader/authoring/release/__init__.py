"""This package builds the students' kit and Gradescope's autograder."""
