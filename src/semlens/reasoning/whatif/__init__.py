"""What-if questions: English becomes a program, which edits a scene and then asks of it."""
