"""Training the fault out. `running` has the command, and `losses` needs none of the rest."""
