"""From trials to tables, figures, verdicts and the page."""
