"""What every part needs: errors, files, the version, and the scores."""
