"""Merges two copies of one chain, such as an earlier and a later export, into one."""
