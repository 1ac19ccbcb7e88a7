"""Finding the table among the titles and notes of a text file or a sheet."""
