"""The page frame, stylesheet, table macros and plot style of every report."""
