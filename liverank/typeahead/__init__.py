"""Completions of what is being typed: queries by how often they are searched, and pages by their rank."""
