"""What every package may use: errors, ids, limits, files and the home folder. It imports nothing heavy."""
