"""The subcommands. Each module has `run(options)`, which returns the exit code."""
