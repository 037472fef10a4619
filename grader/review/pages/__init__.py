"""The routes, one module for each page with the forms that it posts."""
