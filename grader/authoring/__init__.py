"""An assignment before it is handed out: drafting it, proving it, and releasing it."""
