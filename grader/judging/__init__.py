"""Setting what a program did against what a criterion expects, and explaining a failure."""
