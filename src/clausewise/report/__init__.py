"""What people look at: terminal views, plots and HTML pages. Users' text stays text in all of them."""
