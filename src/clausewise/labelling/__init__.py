"""The labelling page: a project on disk, a head that learns beside it, and the routes that join them."""
