"""What every request needs: the login, limits, errors and common answers."""
