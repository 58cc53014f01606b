"""What every layer shares: errors, protocols and the stored forms of a problem."""
