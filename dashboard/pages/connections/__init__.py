"""The pages that connect Chaintune to PentAGI's database."""
