"""The model file, and deciding from it. Only `saving` imports scikit-learn."""
