"""R's habits outside the forest: its random stream, its sums and its ties."""
