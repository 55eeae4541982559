"""Two copies of one chain, made into one."""
