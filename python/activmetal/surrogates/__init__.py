"""Models of scores and run times on the new dataset. They do not choose what to run."""
