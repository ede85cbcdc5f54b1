"""How alike two texts are, and how they sound. DuckDB's own measures count bytes."""

import itertools
import re

from rowmill.model.functions import pure

_SOUNDEX, _REFINED = "01230120022455012623010202", "01360240043788015936020505"
_METAPHONE = [
    (r"(?<=M)B$|(?<=S)C(?=[EIY])|(?<=.)[AEIOU]|(?<=C)K|(?<=[CSPTG])H|[HWY](?![AEIOU])", ""),
    (r"(?<=.)G(?=N)|G(?=H(?![AEIOU]))|T(?=CH)", ""),
    (r"C(?=IA)|S(?=H|I[OA])|T(?=I[OA])", "X"),
    (r"C(?=[EIY])|Z", "S"),
    (r"(?<=S)C(?=H)|^C(?=H[AEIOU])|C(?!H)|Q", "K"),
    (r"C", "X"),
    (r"DG[EIY]|G(?=[EIY])", "J"),
    (r"D", "T"),
    (r"G", "K"),
    (r"P(?=H)|V", "F"),
    (r"T(?=H)", "0"),
    (r"X", "KS"),
    (r"[^A-Z]", ""),
]
_SOUND = re.compile(
    "|".join([r"(?<=([^C]))(?=\1).", *(f"({p})" for p, _ in _METAPHONE), "."]), re.S
)


@pure("integer")
def kettle_edits(a: str, b: str, transposing: bool) -> int:
    """Levenshtein's distance, or with `transposing`, Damerau's."""
    costs = [list(range(len(b) + 1))]
    last_row: dict[str, int] = {}
    for i, x in enumerate(a, 1):
        row, above, last_column = [i], costs[-1], 0
        for j, y in enumerate(b, 1):
            cost = min(above[j - 1] + (x != y), above[j] + 1, row[-1] + 1)
            if transposing and last_column and (k := last_row.get(y)):
                cost = min(cost, costs[k - 1][last_column - 1] + i - k + j - last_column - 1)
            row.append(cost)
            last_column = j if x == y else last_column
        costs.append(row)
        last_row[x] = i
    return costs[-1][-1]


@pure("float")
def kettle_jaro(a: str, b: str, winkler: bool) -> float:
    short, long = sorted((a, b), key=len)
    reach = max(len(long) // 2 - 1, 0)
    taken: dict[int, str] = {}
    for i, letter in enumerate(short):
        near = range(max(i - reach, 0), min(i + reach + 1, len(long)))
        if free := [j for j in near if long[j] == letter and j not in taken]:
            taken[free[0]] = letter
    if not (count := len(taken)):
        return 0.0
    moved = sum(x != taken[j] for x, j in zip(taken.values(), sorted(taken), strict=True)) // 2
    jaro = (count / len(a) + count / len(b) + (count - moved) / count) / 3
    prefix = next((i for i in range(len(short)) if a[i] != b[i]), len(short))
    return jaro + min(0.1, 1 / len(long)) * prefix * (1 - jaro) if winkler and jaro >= 0.7 else jaro


@pure("text")
def kettle_soundex(text: str, refined: bool) -> str:
    letters = "".join(filter(str.isalpha, text)).upper()
    if not letters.isascii():
        raise ValueError(f"{text!r} has letters other than A to Z")
    heard = letters if refined else letters[:1] + re.sub("[HW]", "", letters[1:])
    codes = ((_REFINED if refined else _SOUNDEX)[ord(letter) - ord("A")] for letter in heard)
    digits = "".join(code for code, _ in itertools.groupby(codes))
    if refined or not letters:
        return letters[:1] + digits
    return (letters[0] + digits[1:].replace("0", "") + "000")[:4]


@pure("text")
def kettle_metaphone(text: str) -> str:
    def sound(found: re.Match[str]) -> str:
        if found.lastindex is None:
            return found[0]
        return "" if found.lastindex == 1 else _METAPHONE[found.lastindex - 2][1]

    word = text.upper()
    if len(word) < 2:
        return word
    starts = {"WH": "W", "X": "S"}
    word = re.sub(r"^([KGP](?=N)|A(?=E)|W(?=R)|WH|X)", lambda f: starts.get(f[0], ""), word)
    return _SOUND.sub(sound, word)[:4]
