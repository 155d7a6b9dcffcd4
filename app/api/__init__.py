"""The HTTP interface: thin routes over the store's queries and the model's methods."""
