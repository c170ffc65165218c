"""A file to a grid of cells, then to the table that lies in that grid."""
