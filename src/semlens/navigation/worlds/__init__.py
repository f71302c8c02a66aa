"""The places to search in: grid maps and indoor worlds, their readers and their generators."""
