"""What has changed since a version that worked, function by function, and in which commits."""
