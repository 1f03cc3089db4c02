"""Shows results as text, JSON, HTML and pictures."""
