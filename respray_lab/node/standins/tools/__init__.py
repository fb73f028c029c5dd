"""One module for each program, with a `tool` that lists the calls it models."""
