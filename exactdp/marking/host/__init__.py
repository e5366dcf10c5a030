"""What runs in a submission's own process. It imports nothing that is slow to import."""
