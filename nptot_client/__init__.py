"""A client for the nptot service."""
