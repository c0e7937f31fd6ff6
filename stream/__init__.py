"""The speed layer: Faust workers that keep ranks current."""
