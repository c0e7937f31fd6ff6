"""Numbers in sentences."""


def counted(number: int, noun: str) -> str:
    """`noun` takes an s, unless it gives its plural after a bar."""
    one, _, many = noun.partition("|")
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def graph_size(pages: int, links: int, level: str = "page") -> str:
    return f"{counted(pages, level)}, {counted(links, 'link')}"
