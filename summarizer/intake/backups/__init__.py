"""Backups of PentAGI's database, in the forms that pg_dump writes and the archives around them."""
