"""What is known of the fault: the report, and one module for each other kind of evidence."""
