"""From what student code did to a verdict and words that help. No student code runs here."""
