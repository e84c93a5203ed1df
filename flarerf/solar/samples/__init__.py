"""Sample tables: the paper's rules, and the daily table."""
