"""Real servers and processes for tests. tests/conftest.py turns them into fixtures."""
