"""The theorems, further quantities and the search for partitions."""
