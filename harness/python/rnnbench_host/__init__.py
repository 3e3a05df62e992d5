"""What stands between the worker and a Python plugin."""
