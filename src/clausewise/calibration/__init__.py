"""How far to trust a model, as rows that it never trained on decide. None of it needs torch."""
