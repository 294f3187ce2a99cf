"""What a column's cells hold: categories, numbers and dates, as people write them."""
