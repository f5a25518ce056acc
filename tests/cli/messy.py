"""A folder of 100 small exports: five datasets, a few broken files, and some that are no tables."""

import csv
import datetime as dt
import random
from pathlib import Path

REMARKS = [f"{verb} {team}" for verb in ("ask", "see", "with", "waiting for", "sent to") for team in "ABCDEF"]
TEAMS = ("sales", "legal", "support", "finance", "design", "research", "logistics", "security")


def _write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def _day(draw, first=2023, last=2023, highest=28):
    return dt.date(draw.randint(first, last), draw.randint(1, 12), draw.randint(1, highest))


def _orders(folder, draw):
    """Daily exports, with a few words among the dates. One turns month first, and one gains a column."""
    for day in range(1, 31):
        layout = "%m/%d/%Y" if day == 29 else "%d/%m/%Y"
        rows = [
            {"order": f"A{row}", "ordered": f"{_day(draw):{layout}}", "shipped": f"{_day(draw):%d %b %Y}"}
            | ({"coupon": "SPRING"} if day == 30 else {})
            for row in range(60)
        ]
        rows[day]["shipped"] = draw.choice(["pending", "pending", "on hold"])
        if day % 10 == 5:
            rows[0]["ordered"] = "31/02/2023"
        _write(folder / f"orders_2024-03-{day:02}.csv", rows)


def _stores(folder, draw):
    """Nothing shows the order of either column."""
    for store in range(1, 26):
        rows = [{name: f"{_day(draw, 2015, 2024, 12):%d/%m/%Y}" for name in ("delivered", "counted")} for _ in range(5)]
        _write(folder / f"store_{store:03}.csv", rows)


def _tickets(folder, draw):
    """People type into `closed`, and the zone's name fixes no offset."""
    for month in range(1, 13):
        rows = [
            {"ticket": f"T{row}", "opened": f"2023-{month:02}-{row % 28 + 1:02} {row % 24:02}:15 IST"}
            | {"closed": f"{_day(draw):%B %d, %Y}" if row % 5 else draw.choice(["still open"] * 20 + REMARKS)}
            for row in range(200)
        ]
        _write(folder / f"tickets_2023-{month:02}.csv", rows)


def _staff(folder, draw):
    for team in TEAMS:
        rows = [
            {"name": f"Person {row}", "joined": f"{_day(draw, 2010):%B %Y}"}
            | {"notes": f"{_day(draw):%d %b %Y}" if row % 2 else draw.choice(REMARKS)}
            for row in range(20)
        ]
        _write(folder / f"staff_{team}.csv", rows)


def _invoices(folder, draw):
    for number in range(1, 19):
        rows = [{"Nummer": f"R{row}", "Rechnungsdatum": f"{_day(draw):%d.%m.%Y}"} for row in range(30)]
        _write(folder / f"rechnungen_2024-01-{number:02}.csv", rows)


def write_folder(root):
    root, draw = Path(root), random.Random(1)
    for name, write in {
        "orders": _orders,
        "stores": _stores,
        "tickets": _tickets,
        "hr": _staff,
        "de": _invoices,
    }.items():
        write(root / name, draw)
    (root / "orders/orders_2024-03-31.csv").write_text('order,ordered,shipped\nA1,"25/03/2023,1 May 2023\n')
    (root / "bookings.parquet").write_bytes(b"PAR1" + bytes(200))
    _write(root / "prices.csv", [{"item": name, "price": "4.50"} for name in TEAMS])
    (root / "README.md").write_text("# Exports\n")
    (root / "logo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(100))
    (root / "stores/store_026.csv").touch()
    (root / ".DS_Store").write_bytes(bytes(10))
