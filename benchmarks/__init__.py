"""Measurements. Run each as `python -m benchmarks.FOLDER.NAME`."""
