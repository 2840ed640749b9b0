"""The MRJobs, their wire format, and launching them."""
