"""Methods that prove their answers."""
