"""The matrices that searches run on."""
