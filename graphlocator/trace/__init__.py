"""Makes one recording of the parts that a command's processes left."""
