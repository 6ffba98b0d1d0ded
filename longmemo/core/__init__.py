"""What everything stands on: events, memories, settings, errors, and the files and repository that hold them."""
