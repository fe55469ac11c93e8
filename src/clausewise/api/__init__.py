"""One function for each operation. The estimator, the commands, the server and the labelling page call these.

Each module imports its heavy parts only when it runs.
"""
