"""Visits and searches, on their way to the sketches and the typeahead."""
