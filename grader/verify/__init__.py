"""Proving an assignment before it is handed out."""
