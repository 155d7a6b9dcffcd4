"""Documents that the fit never saw: their topics, their dates and their probability."""
