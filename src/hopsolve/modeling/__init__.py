"""`Model`: stating a program in array algebra."""
