"""The settings of each backbone, and the table from a name to them. Only creating a backbone imports torch."""
