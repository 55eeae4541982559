"""One module for each command. Those that start with an underscore are shared by several."""
