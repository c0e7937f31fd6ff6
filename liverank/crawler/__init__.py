"""The crawler. docs/crawler.md follows a URL through it."""
