"""Reading and checking `grading.yaml`."""
