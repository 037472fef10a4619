"""What every stage shares: the plain data that passes between them, errors, text and files."""
