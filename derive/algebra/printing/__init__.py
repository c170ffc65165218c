"""Steps as Markdown or as a LaTeX document."""
