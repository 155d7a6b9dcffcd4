"""The routes, a module a resource. Their docstrings are the reference at /docs."""
