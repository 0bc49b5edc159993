"""Sets of feature values, and partitions into cells."""
