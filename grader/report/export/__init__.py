"""This package makes what goes back to a course site: its gradebook, and pages of feedback."""
