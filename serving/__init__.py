"""The serving layer: both views of the ranks, merged, behind a REST API."""
