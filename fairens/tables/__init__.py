"""Users' tables: the one reader that every command shares, its writer, and the encoding."""
