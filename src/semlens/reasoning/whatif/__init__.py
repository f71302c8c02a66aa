"""What-if questions: English becomes a program, whose actions edit a scene and whose question is asked of the result."""
