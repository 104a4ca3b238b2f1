"""Makes the weights that ship in `features/trained`, from generated music alone."""
