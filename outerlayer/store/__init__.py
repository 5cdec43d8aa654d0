"""Tables, migrations and the queue of due jobs. SQL is the only truth."""
