"""Text: a row's cells in, a string out. It uses only lpn's public names."""
