"""The small networks that `train --recipe` makes, as they are stored and used."""
