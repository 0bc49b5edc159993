"""The subcommands. Each has `add_arguments`, which must not import sympy, and `run`."""
