"""What every package needs: checks of arguments, threads, atomic files, progress and JSON."""
