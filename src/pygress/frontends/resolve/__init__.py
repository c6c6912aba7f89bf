"""What every front end needs to follow a reference: to a Service, a Secret, a URL or a variable."""
