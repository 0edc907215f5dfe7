"""Tables in files, whose cells are filled so that all else stays as it was."""
