"""Files in and out: each format's reader and writer."""
