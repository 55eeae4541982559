"""Reads what an operator has (backups, exports, traces and bare chains) into whole histories."""
