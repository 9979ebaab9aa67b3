"""What a page is made of, and how it becomes a file of HTML. Nothing here knows of studies."""
