"""Running student code in confined processes."""
