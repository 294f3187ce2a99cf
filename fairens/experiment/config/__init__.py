"""From a config's text or mapping to checked settings, data and rows."""
