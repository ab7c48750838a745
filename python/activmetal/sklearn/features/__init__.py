"""From typed columns to the blocks of numbers that learners take."""
