"""Text, JSON, LaTeX, Markdown, HTML and figures. Writers do no mathematics."""
