"""This package prepares an assignment to be handed out: it drafts, verifies and releases it."""
