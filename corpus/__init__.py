"""Files to records and back, and text to terms."""
