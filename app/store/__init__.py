"""Tables and queries: the only place with SQL.

Functions that take a `Database` own their transaction. Those that take a `Connection` are steps of another's.
"""
