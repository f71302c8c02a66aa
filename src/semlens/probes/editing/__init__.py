"""Editing the objects in a picture, and deciding which edits have a sure result."""
