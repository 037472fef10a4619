"""What goes back to the course site: `grades` in its gradebook, and `feedback` for each student."""
