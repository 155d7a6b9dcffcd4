"""The service: HTTP API, storage, dashboard and command line."""
