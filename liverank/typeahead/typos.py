"""One typo: a letter that is wrong, missing, added, or swapped with the next.

A symbol is never a typo, nor is a space at the end: `c++` does not mean `c#`, and `java ` does not mean `javascript`.
"""

MIN_LENGTH = 4  # anything shorter is one typo away from too much
SYMBOLS = frozenset("!#$%&*+<=>@^|~")
_NO_KOREAN_VOWELS = dict.fromkeys(range(0x314F, 0x3164))


def forgivable(typed: str) -> bool:
    """A Korean syllable is two to five strokes, so its vowels do not count."""
    return len((typed if typed.isascii() else typed.translate(_NO_KOREAN_VOWELS)).rstrip()) >= MIN_LENGTH


def repairs(typed: str, place: int, letters: str) -> list[str]:
    """What may have been meant if the typo is at this place, where one of these letters belongs."""
    head, here, rest = typed[:place], typed[place], typed[place + 1 :]
    movable = _is_movable(here, rest)
    found = [head + rest] if movable else []
    if movable and rest and rest != " " and rest[0] not in SYMBOLS:
        found.append(f"{head}{rest[0]}{here}{rest[1:]}")
    for letter in letters:
        if letter != here and letter not in SYMBOLS:
            found.append(f"{head}{letter}{here}{rest}")
            if movable:
                found.append(f"{head}{letter}{rest}")
    return found


def halves(typed: str, first_place: int = 0) -> tuple[str, str]:
    """With a typo at that place or later, a key either starts with the first of these or contains the second."""
    middle = (first_place + len(typed) + 2) // 2
    return typed[: middle - 1], typed[middle:]


def nearly_starts(key: str, typed: str, place: int = 0) -> bool:
    """Whether `key`, which a tab may end, starts with one of the repairs. It is known to be right up to `place`."""
    for here in typed[place:]:
        if (there := key[place : place + 1]) != here:
            break
        place += 1
    else:
        return False
    rest, fits = typed[place + 1 :], there not in SYMBOLS and there != "\t"
    if fits and key.startswith(here + rest, place + 1):
        return True
    return _is_movable(here, rest) and (
        key.startswith(rest, place)
        or (fits and key.startswith(rest, place + 1))
        or (fits and rest[:1] == there and rest != " " and key.startswith(here + rest[1:], place + 1))
    )


def _is_movable(here: str, rest: str) -> bool:
    return here not in SYMBOLS and (here != " " or rest != "")
