"""Video2Commonsense: what a video shows, why it is done, what follows, and what the doer is like."""
