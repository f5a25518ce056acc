"""The delimiter, header and footer of files shaped like real exports."""

import pytest

# name: (content, column names joined by "/" or the number of unnamed columns, data rows)
EXPORTS = {
    "german bank": (
        '"Kontonummer:";"DE12 3456";\n\n"Von:";"01.03.2021";\n"Bis:";"31.03.2021";\n"Kontostand:";"1.234,56 EUR";\n\n'
        '"Buchungstag";"Wert";"Text";"Betrag";\n"14.03.2021";"15.03.2021";"Miete, März";"-800,00";\n'
        '"16.03.2021";"16.03.2021";"Lohn";"2.100,50";\n\n"Anfangssaldo";;;"12,00";\n',
        "Buchungstag/Wert/Text/Betrag/column_5",
        2,
    ),
    "table of balances first": (
        'Description,,Summary Amt.\nBeginning balance as of 03/01/2021,,"1,000.00"\nTotal credits,,"50.00"\n'
        'Ending balance as of 03/31/2021,,"1,050.00"\n\nDate,Description,Amount,Running Bal.\n'
        '03/01/2021,Beginning balance,,"1,000.00"\n03/14/2021,"Pay","50.00","1,050.00"\n',
        "Date/Description/Amount/Running Bal.",
        2,
    ),
    "account table first": (
        "Account,Opened,Balance\n12345,01/02/2015,10.00\n\nDate,Payee,Amount\n"
        "14/03/2021,Shop,1.00\n15/03/2021,Cafe,2.00\n16/03/2021,Bus,3.00\n",
        "Date/Payee/Amount",
        3,
    ),
    "padded dated title": (
        "Spend over £500,,,\nPublished:,14/04/2021,,\n,,,\nBody,Paid,Supplier,Amount\n"
        "Council,14/03/2021,Acme,600\nCouncil,15/03/2021,Bolt,700\n,,,1300\n,,,\nFigures exclude VAT,,,\n",
        "Body/Paid/Supplier/Amount",
        3,
    ),
    "keys and values": (
        "Station,Oslo\nElevation,94\nUnit,mm\n\nwhen,rain\n14.03.2021,1.5\n15.03.2021,0\n",
        "when/rain",
        2,
    ),
    "keys and values, no gap": ("Name,Al\nCity,Rome\nDate,Amount\n14/03/2021,1\n15/03/2021,2\n", "Date/Amount", 2),
    "dated keys and values": ("Account:;53158\nExported;1.8.21\n;\nRef;Valuta\n;20.1.22\n7;3.11.20\n", "Ref/Valuta", 2),
    "comments": (
        "# made by logger 2.1, 2021-03-14\n# site: A, B, C\nt,v\n2021-03-14 10:00,1\n2021-03-14 11:00,2\n",
        "t/v",
        2,
    ),
    "long preamble": ("".join(f"Note {n}\n" for n in range(60)) + "a;d\n1;14.03.2021\n2;15.03.2021\n", "a/d", 2),
    "grouped header": (
        ",Period,,Money\nName,Start,End,Cost\nA,14/03/2021,15/03/2021,1\nB,16/03/2021,17/03/2021,2\n",
        "Name/Start/End/Cost",
        2,
    ),
    "units row": ("Time,Temp,Wind\n,°C,m/s\n14/03/2021,1,2\n15/03/2021,3,4\n", "Time/Temp/Wind", 3),
    "unnamed index": (",d\nAl,soon\nBo,14 Mar 2021\nCy,15 Mar 2021\n", "column_1/d", 3),
    "years as names": ("Land,Joined,2019,2020\nA,14/03/2001,1,2\nB,15/03/2002,3,4\n", "Land/Joined/2019/2020", 2),
    "dates as names": ("Land,Lat,1-22-20,1-23-20\nA,1.5,0,1\nB,2.5,3,4\n", "Land/Lat/1-22-20/1-23-20", 2),
    "digits in names": ("q1,date_2,x3\n1,14/03/2021,2\n3,15/03/2021,4\n", "q1/date_2/x3", 2),
    "only words": ("name,city\nAl,Rome\nBo,Oslo\n", "name/city", 2),
    "dates only late": ("id,d\n" + "a,\n" * 300 + "b,14 Mar 2021\n", "id/d", 301),
    "no header": ("14/03/2021,Shop,-1.50\n15/03/2021,Cafe,-2.00\n", 3, 2),
    "no header, one row": ("14/03/2021,Shop,-1.50\n", 3, 1),
    "no header, decimal commas": ("14.03.2021;Shop;-1,50\n15.03.2021;Cafe;-2,00\n", 3, 2),
    "no header, two columns": ("1,5;14.03.2021\n2,5;15.03.2021\n", 2, 2),
    "no header, first date blank": (",Shop,-1.50\n15/03/2021,Cafe,-2.00\n16/03/2021,Bus,-3.00\n", 3, 3),
    "no header, first date unread": ("Pending,Shop,-1.50\n15/03/2021,Cafe,-2.00\n16/03/2021,Bus,-3.00\n", 3, 3),
    "no header, a word later": ("Al,14 Mar 2021\nBo,soon\nCy,15 Mar 2021\nDi,16 Mar 2021\n", 2, 4),
    "no header, a full last row": ("13 July 2021,\n27 April 2019,\n18 May 2020,\nsoon,note\n", 2, 4),
    "no header, months": ("March 2021,a\nApril 2021,b\nMay 2021,c\n", 2, 3),
    "quarters as names": ("region,Q1 2021,Q2 2021\nnorth,1,2\nsouth,3,4\n", "region/Q1 2021/Q2 2021", 2),
    "no header, a title": ("Statement\n14/03/2021,Shop,-1.50\n15/03/2021,Cafe,-2.00\n", 3, 2),
    "no header, a list in a cell": ("1,a|b|c,14/03/2021\n2,d|e|f,15/03/2021\n", 3, 2),
    "lists in a cell": ("id,tags,d\n1,a;b;c;d,14/03/2021\n2,e;f;g;h,15/03/2021\n", "id/tags/d", 2),
    "commas in names and cells": (
        "Name, first;Cost, EUR;d\nDoe, J;1,5;14.03.2021\nRoe, K;2,5;15.03.2021\n",
        "Name, first/Cost, EUR/d",
        2,
    ),
    "tabs and bare commas": ("a\td\nx, y\tMay 3, 2020\nz, w\tMay 4, 2020\n", "a/d", 2),
    "spaces after commas": ('id, note, d\n1, "a, b", 14 Mar 2021\n2, "c", 15 Mar 2021\n', "id/ note/ d", 2),
    "single quotes": ("'id','d'\n'1','May 3, 2020'\n'2','May 4, 2020'\n", "id/d", 2),
    "hive": ("1\x012021-03-14\x01a,b\n2\x012021-03-15\x01c,d\n", 3, 2),
    "spaces": ("id day n\n1 14/03/2021 5\n2 15/03/2021 6\n", "id/day/n", 2),
    "lone, spaces": ("Date of birth\n3 May 2020\n4 May 2020\n", "Date of birth", 2),
    "lone, times": ("Date and time\n14/03/2021 10:00 AM\n15/03/2021 11:00 AM\n", "Date and time", 2),
    "lone, no header": ("3 May 2020\n4 May 2020\n", 1, 2),
    "lone, commas, no header": ("May 3, 2020\nMay 4, 2020\n", 1, 2),
    "lone, weekdays": ("d\nSunday, May 3, 2020\nMonday, May 4, 2020 at 10:15 AM\n", "d", 2),
    "lone, some commas": ("d\n3 May 2020\nMay 4, 2020\n2020-05-05\nMay 6, 2020\nsoon\n", "d", 5),
    "lone, other languages": ("fecha\nlunes, 4 de mayo de 2020\n2020年5月5日, 火\nпт, 8 мая 2020 г.\n", "fecha", 3),
    "lone, log times": ("t\n2021-03-14 10:00:00,123\n2021-03-14 10:00:01,456\n", "t", 2),
    "lone, quoted": ('"d"\n"May 3, 2020"\n"May 4, 2020"\n', "d", 2),
    "lone, titled": ("Holidays\n\ndate\n3 May 2020\n4 May 2020\n", "date", 2),
    "lone, title without a gap": ("Days off in the north\nd\n3 May 2020\n4 May 2020\n", "d", 2),
    "day and year apart": ("day,year\nMay 3,2020\nMay 4,2020\n", "day/year", 2),
    "row count": ("id|d\n1|14/03/2021\n2|15/03/2021\n(2 rows)\n", "id/d", 2),
    "dated footnote": ("d,n,m\n14/03/2021,1,2\n15/03/2021,2,3\nGenerated on 16/03/2021 by Al\n", "d/n/m", 2),
    "total in the second column": ("n,d,m\n1,14/03/2021,2\n2,15/03/2021,3\n,Grand Total,5\n", "n/d/m", 2),
    "a firm called Total": ("firm,d\nShell,14/03/2021\nTotal,15/03/2021\n", "firm/d", 2),
    "last row after a gap": ("a,d\n1,14/03/2021\n\n2,soon\n", "a/d", 2),
    "last row in another layout": ("d,a\n14/03/2021,\n15/03/2021,x\nMarch 2021,\n", "d/a", 3),
    "empty rows at the end": ("a,d\n1,14/03/2021\n,\n,\n", "a/d", 1),
    "no header, a sparse first row": ("Acme,,\nShop,14/03/2021,1\nCafe,15/03/2021,2\n", 3, 3),
    "no header, blanks before quoted dates": (',"May 13, 2023"\n,"May 14, 2023"\n9.50,"May 15, 2023"\n', 2, 3),
    "a firm called Total with a high id": (
        "firm,id,d,n\nA,1,14/03/2021,9\nB,2,15/03/2021,9\nTotal,3,,9\n",
        "firm/id/d/n",
        3,
    ),
    "no header, a number after the date": ("14/03/2021, 5\n15/03/2021, 6\n", 2, 2),
    "no header, a weekday before the date": ("Sun,14/03/2021\nMon,15/03/2021\n", 2, 2),
    "no header, an odd id first": ("A31,,b\n1,14/03/2021,c\n2,15/03/2021,d\n", 3, 3),
    "no header, an odd id and an odd code": ("A31,,b\n1,14/03/2021,c1\n2,15/03/2021,c2\n", 3, 3),
    "no header, a word and a null first": ("Acme,pending,n/a\nShop,14/03/2021,1\nCafe,15/03/2021,2\n", 3, 3),
    "no header, a first name that recurs": ("Acme,pending\nShop,14/03/2021\nAcme,15/03/2021\n", 2, 3),
    "an unnamed index of dates": (",q1,q2\n14/03/2021,1,2\n15/03/2021,3,4\n", "column_1/q1/q2", 2),
    "a name that is also a null": ("Site,Drawn,Na\nA,14/03/2021,1\nB,15/03/2021,2\n", "Site/Drawn/Na", 2),
    "no header, a null that the model knows": ("not available,Shop\n15/03/2021,Cafe\n16/03/2021,Bus\n", 2, 3),
    "no header, dates that only the model knows": (
        "令和元年5月1日,a\n令和元年5月3日,b\n令和元年6月4日,c\n",
        2,
        3,
    ),
}
SHOPS = "shop,opened,rent\n" + "".join(f"Shop {n},{n + 10} Mar 2021,9.50\n" for n in range(9))
DAYS = "day,shop,rent\n" + "".join(f"{n + 10} Mar 2021,Acme,9.50\n" for n in range(9))
IDS = "id,day,rent\n" + "".join(f"{n},{n + 10} Mar 2021,9.50\n" for n in range(9))
# (the table, its last lines, how many of those are a footer)
ENDINGS = [
    (SHOPS, "New Balance,,9.50\n", 0),
    (SHOPS, "New Balance,,9.50\n" + "Shop,,1\n" * 140, 0),
    (SHOPS, "Total,,9.50\n", 0),
    (SHOPS, "Total Fitness,,99\n", 0),
    (SHOPS, "Total,,85.50\nAcme,,1\n", 0),
    (SHOPS, "Dune: Part Two,,\n", 0),
    (SHOPS, "#1 Fan,,\n", 0),
    (SHOPS, "Acme\n", 0),
    (SHOPS, "\nAcme,,\n", 0),
    (SHOPS, "\nAcme,,3\n", 0),
    (SHOPS, "\nAcme\n", 0),
    (SHOPS, "The Old Curiosity Shop\n", 0),
    (SHOPS, "Dune: Part Two\n", 0),
    (SHOPS, "(500) Days of Summer\n", 0),
    (SHOPS, "Total,,12.00\n", 0),
    (SHOPS, "Total,,8550\n", 0),
    (SHOPS, "Total,,900.00\n", 0),
    (IDS, "A31\n", 0),
    (IDS, "\nA31\n", 0),
    (IDS.replace("\n", "\nA").removesuffix("A"), "A31\n", 0),
    (DAYS, "to be confirmed\n", 0),
    (DAYS, "(unknown),,\n", 0),
    (SHOPS, "Source: the office\n", 1),
    (SHOPS, "Refund,,-90\nTotal,,-4.50\n", 1),
    (SHOPS.replace("9.50", '"1.000,50"'), 'Total,,"9.004,50"\n', 1),
    (SHOPS, "Total,,85.50\n", 1),
    (SHOPS, "New Balance,,9.50\nTotal,,95.00\n\nSource: the office\n", 2),
    (SHOPS, ",,\nFigures exclude VAT,,\n", 1),
    (DAYS, "to be confirmed,,\n", 0),
    (DAYS, "balance due,Acme,3\n", 0),
    (DAYS, "n/a,,\n", 0),
    (DAYS, "Closing balance,,3\n", 1),
    (DAYS, "Total,,85.50\nExported:,20 Mar 2021\n", 2),
    (DAYS, "* a note\n" * 199, 199),
    (DAYS, "* a note\n" * 201, 0),
]


@pytest.mark.parametrize(("above", "ending", "footer"), ENDINGS, ids=[repr(each[1][:30]) for each in ENDINGS])
def test_when_in_doubt_a_line_is_a_row(table_of, above, ending, footer):
    table = table_of(above + ending)
    lines = sum(bool(line.strip(",")) for line in ending.splitlines())
    assert sum(batch.rows for batch in table.batches()) == 9 + lines - footer
    assert table.describe().set_aside["footer"] == footer


@pytest.mark.usefixtures("small_batches")
def test_lines_set_aside_are_counted_once(table_of):
    table = table_of("\ufeffRents\nNorth\n\n" + DAYS + ("\ufeff" + DAYS + DAYS) * 20 + "\nTotal,,1\n")
    assert [sum(batch.rows for batch in table.batches()) for _ in range(2)] == [41 * 9] * 2
    assert table.describe().set_aside == {"title": 2, "footer": 1, "repeated_headers": 40}


@pytest.mark.parametrize(("content", "names", "rows"), EXPORTS.values(), ids=EXPORTS)
def test_the_table_is_found(table_of, content, names, rows):
    table = table_of(content)
    assert ("/".join(table.names) if table.has_header else len(table.names)) == names
    assert sum(batch.rows for batch in table.batches()) == rows


@pytest.mark.parametrize(("figure", "footer"), [("8550.00", 1), ("12.00", 0)])
def test_the_total_of_a_long_table_is_at_least_the_sum_of_its_end(table_of, figure, footer):
    table = table_of(SHOPS + SHOPS.partition("\n")[2] * 99 + f"Total,,{figure}\n")
    assert sum(batch.rows for batch in table.batches()) == 901 - footer


def test_every_column_has_a_name_of_its_own(table_of):
    assert table_of("x,x,,x_2,d\n1,2,3,4,14 Mar 2021\n").names == ["x", "x_3", "column_3", "x_2", "d"]
