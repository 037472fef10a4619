"""This package has the routes, with one module for each page and the forms that it posts."""
