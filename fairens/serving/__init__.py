"""The model file, and deciding from it. Nothing here imports scikit-learn."""
