"""`train --recipe`: the papers' own methods, each on a small network."""
