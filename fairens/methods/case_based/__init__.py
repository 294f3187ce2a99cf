"""Methods that decide by the nearest training rows."""
