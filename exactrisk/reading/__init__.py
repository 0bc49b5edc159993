"""What people type and save, turned into exact objects."""
