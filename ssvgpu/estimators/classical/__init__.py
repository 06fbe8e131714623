"""The estimators that the field reports, a module each."""
