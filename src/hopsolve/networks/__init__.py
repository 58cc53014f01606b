"""The papers' networks, each run as it is described, without presolve or merging."""
