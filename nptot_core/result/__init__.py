"""What a fit leaves: one immutable value, its file, and users' edits as an overlay."""
