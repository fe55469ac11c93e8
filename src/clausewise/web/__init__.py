"""What the prediction server and the labelling page share. `errors` and `running` import no web framework."""
