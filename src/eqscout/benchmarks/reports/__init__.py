"""What runs add up to: totals, tables and plots. Nothing here can change a run."""
