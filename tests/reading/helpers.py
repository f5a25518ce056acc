import datenorm


def rows(column, **options):
    return datenorm.normalize(column, **options).to_arrow().to_pylist()


def answers(column, **options):
    """For each cell its ISO text, or else its status."""
    return [row["iso"] or row["status"] for row in rows(column, **options)]


def reasons(column, **options):
    return [row["reason"] for row in rows(column, **options)]
