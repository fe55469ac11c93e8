"""The learned clause segmenters. `languages` sends each passage to a network.

For English, `tokens` reads, `english` proposes cuts and `joining` keeps the safe ones. For other languages,
`any_script` reads and `multilingual` cuts.
"""
