"""Looking for forgotten text everywhere."""

import lancedb

from tests.support.driver import files_holding


def traces(word, home, *folders):
    """Where `word` still is, in any case. LanceDB compresses, so its versions are also read through it."""
    word, found = word.lower(), []
    for folder in (home.path, *folders):
        found += map(str, files_holding(folder, word, any_case=True))
    database = lancedb.connect(home.store)
    for name in ("memories", "notes"):
        table = database.open_table(name)
        for version in table.list_versions():
            table.checkout(version["version"])
            rows = table.to_arrow()
            rows = rows.drop_columns([column for column in rows.column_names if column == "vector"])
            found += [
                f"{name} {version['version']}: {row}" for row in rows.to_pylist() if word in str(row).lower()
            ]
    return found
