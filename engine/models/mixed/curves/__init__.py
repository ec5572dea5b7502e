"""Population curves: nonlinear mixed models, whose parameters vary by subject."""
