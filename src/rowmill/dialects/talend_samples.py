"""Random values for trying a flow out."""

import string

from rowmill.dialects.macros import macro
from rowmill.model import sql
from rowmill.model.built_ins import Argument, built_in, once
from rowmill.model.errors import CheckError, unknown
from rowmill.model.functions import pure

_STATES = """
    AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut,
    DE Delaware, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa,
    KS Kansas, KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan,
    MN Minnesota, MS Mississippi, MO Missouri, MT Montana, NE Nebraska, NV Nevada,
    NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York, NC North Carolina,
    ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island,
    SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia,
    WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming
"""


def _listed(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]


_WORDS = {
    "first name": _listed("""
        Ada, Alan, Bruno, Carla, Clara, Daniel, Diego, Edith, Elena, Felix, Grace, Hannah, Hugo,
        Ines, Ivan, Jonas, Julia, Karim, Laura, Leo, Maya, Nadia, Noah, Olga, Oscar, Paula, Rosa,
        Samuel, Tessa, Victor
    """),
    "last name": _listed("""
        Archer, Baker, Barber, Brewer, Butler, Carpenter, Chandler, Cook, Cooper, Draper, Farmer,
        Fisher, Fletcher, Forester, Fowler, Gardner, Glover, Hunter, Mason, Mercer, Miller, Porter,
        Potter, Sawyer, Shepherd, Slater, Smith, Tanner, Turner, Weaver
    """),
    "street": _listed("""
        Alder Lane, Birch Street, Bridge Road, Canal Street, Cedar Avenue, Chestnut Drive,
        Church Street, Elm Street, Forest Road, Harbor View, High Street, Hill Road, Lake Drive,
        Maple Avenue, Market Street, Meadow Lane, Mill Road, Oak Street, Orchard Way, Park Avenue,
        Pine Street, River Road, Spring Street, Station Road, Willow Court
    """),
    "city": _listed("""
        Akron, Anchorage, Baltimore, Buffalo, Chicago, Cincinnati, Dallas, Detroit, Duluth, El Paso,
        Fargo, Fresno, Houston, Memphis, Miami, Milwaukee, Mobile, New Orleans, Omaha, Pittsburgh,
        Portland, Reno, San Diego, Savannah, Seattle, Spokane, Tampa, Tucson, Tulsa, Wichita
    """),
    "state": [each[3:] for each in _listed(_STATES)],
    "state code": [each[:2] for each in _listed(_STATES)],
}


def _place(count: object) -> str:
    return f"floor(random() * {count})::bigint"


@built_in
def talend_sample(kind: Argument) -> str:
    if (name := str(kind.constant)) not in _WORDS:
        raise CheckError(unknown("sample", name, _WORDS))
    return f"[{', '.join(map(sql.literal, _WORDS[name]))}][1 + {_place(len(_WORDS[name]))}]"


@built_in
def talend_random_text(length: Argument) -> str:
    """Of letters and digits."""
    characters = string.ascii_letters + string.digits
    one = f"'{characters}'[1 + {_place(len(characters))}]"
    # With no random() in it the list is a constant, and all rows might get the same text.
    places = f"range({length} + {_place(1)})"
    return f"array_to_string(list_transform({places}, lambda __rm_place: {one}), '')"


@macro
def talend_random(least: str, most: str) -> str:
    """Either end may come up."""
    return f"""CASE
        WHEN {most} < {least} THEN _no_range({least}, {most})
        ELSE {least} + {_place(f"({most}::bigint - {least} + 1)")}
    END"""


@pure("integer")
def _no_range(least: int, most: int) -> int:
    raise ValueError(f"there is no number from {least} up to {most}")


@macro
def talend_random_date(first: str, last: str) -> str:
    """Between two days, each as yyyy-MM-dd and at the present time of day."""

    def moment(day: str) -> str:
        time = "(java_now() - date_trunc('day', java_now()))"
        return f"java_millis(talend_parse_date({day}, 'yyyy-MM-dd') + {time})"

    def drawn(start: str) -> str:
        return f"java_date_at({start} + {_place(f'({moment(last)} - {start} + 1)')})"

    return once(moment(first), drawn)
