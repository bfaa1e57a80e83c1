"""Storage, output folders, archives and the table reader."""
