"""One typo: a letter that is wrong, missing, added, or swapped with the next.

A symbol is never a typo, nor is a space at the end: `c++` does not mean `c#`, and `java ` does not mean `javascript`.
"""

from collections.abc import Iterator

MIN_LENGTH = 4  # anything shorter is one typo away from too much
_NO_KOREAN_VOWELS = dict.fromkeys(range(0x314F, 0x3164))


def forgivable(typed: str) -> bool:
    """A Korean syllable is two to five strokes, so its vowels do not count."""
    return len((typed if typed.isascii() else typed.translate(_NO_KOREAN_VOWELS)).rstrip()) >= MIN_LENGTH


def is_letter(character: str) -> bool:
    return character not in "!#$%&*+<=>@^|~"


def repairs(typed: str, place: int, letters: str) -> Iterator[str]:
    """What may have been meant if the typo is at this place, where one of these letters belongs."""
    head, here, rest = typed[:place], typed[place], typed[place + 1 :]
    for letter in letters:
        if letter != here and is_letter(letter):
            yield head + letter + here + rest
    if is_letter(here) and (rest or here != " "):
        yield head + rest
        yield from (head + letter + rest for letter in letters if letter != here and is_letter(letter))
        if rest and rest != " " and is_letter(rest[0]):
            yield head + rest[0] + here + rest[1:]


def halves(typed: str, first_place: int = 0) -> tuple[str, str]:
    """With a typo at that place or later, a key either starts with the first of these or contains the second."""
    middle = (first_place + len(typed) + 2) // 2
    return typed[: middle - 1], typed[middle:]


def nearly_starts(key: str, typed: str) -> bool:
    """Whether `key` starts with `typed` but for one typo."""
    place = 0
    for held, given in zip(key, typed, strict=False):
        if held != given:
            break
        place += 1
    return place < len(typed) and key.startswith(tuple(repairs(typed, place, key[place : place + 1])))
