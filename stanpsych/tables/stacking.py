"""Several files' cells as one table."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from stanpsych.tables import limits
from stanpsych.tables.cells import Cells, Origin
from stanpsych.tables.columns import as_categorical, join
from stanpsych.tables.names import key


def stack(parts: Sequence[Cells]) -> Cells:
    """One table under another. A column that a file lacks is blank in its rows."""
    if len(parts) == 1:
        return parts[0]
    spellings: dict[str, str] = {}
    tables = []
    for part in parts:
        keys = Counter(map(key, part.columns))
        tables.append(
            {
                spellings.setdefault(key(name), name) if keys[key(name)] == 1 else name: column
                for name, column in part.columns.items()
            }
        )
    names = list(dict.fromkeys(name for table in tables for name in table))
    limits.check_shape(sum(map(len, parts)), len(names), f"The {len(parts):,} files")
    firsts = np.cumsum([0, *(len(part.sources) for part in parts)])

    def joined(origins: list[Origin]) -> Origin:
        headers = [origin.header for origin in origins if origin.header is not None]
        return Origin(
            source=np.concatenate([origin.source + first for origin, first in zip(origins, firsts, strict=False)]),
            row=np.concatenate([origin.row for origin in origins]),
            header=as_categorical(join(headers)) if headers else None,
        )

    gaps = [np.full(len(part), np.nan) for part in parts]
    return Cells(
        columns={name: join([table.get(name, gap) for table, gap in zip(tables, gaps, strict=True)]) for name in names},
        sources=[source for part in parts for source in part.sources],
        origin=joined([part.origin for part in parts]),
        origins={name: joined([part.origins[name] for part in parts]) for name in parts[0].origins},
        decimal=parts[0].decimal,
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
        left_out=dict(sum((Counter(part.left_out) for part in parts), Counter[str]())),
    )
