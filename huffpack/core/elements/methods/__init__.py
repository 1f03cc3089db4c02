"""The methods that store a list of elements, each with its encoder and its decoder. `block` has their table."""
