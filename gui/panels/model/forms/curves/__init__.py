"""The form of a curve model: the library, the equation and its parameters."""
