"""R's habits outside the forest: its random stream, sums, CSV reader, sort order, formulas and printing."""
