"""What `import liverank` offers. Nothing here imports pandas, NetworkX or SciPy before the caller has."""
