"""Speed and memory, beside other forests. docs/speed.md gives the method."""
