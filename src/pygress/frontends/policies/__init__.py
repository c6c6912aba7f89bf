"""What holds for the routes of every front end."""
