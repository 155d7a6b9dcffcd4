"""Finding events: bursts of words and topics, tied into stories by the documents that they share."""
