"""What is kept of a class: records, people's marks, and the scores that follow from both."""
