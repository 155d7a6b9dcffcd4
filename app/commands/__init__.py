"""What each `nptot` subcommand does."""
