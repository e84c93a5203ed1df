"""The paper's printed tables, and the addresses and checksums of outside files."""
