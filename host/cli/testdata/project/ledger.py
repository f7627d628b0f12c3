"""Builds a SQLite database, checks it, or stops in the middle of changing it."""

import sqlite3
import sys
import time


def build(db: sqlite3.Connection) -> None:
    db.execute("create table entries (id integer primary key, note text, amount integer)")
    db.execute("create index by_note on entries (note)")
    for batch in range(6):
        with db:
            ids = range(batch * 10_000, (batch + 1) * 10_000)
            db.executemany("insert into entries values (?, ?, ?)", ((i, f"note {i * 7919 % 60_000}", i) for i in ids))
    with db:
        db.execute("delete from entries where id % 3 = 0")
    db.execute("vacuum")


def check(db: sqlite3.Connection) -> None:
    print(*db.execute("pragma integrity_check").fetchone(), *db.execute("select count(*), sum(amount) from entries").fetchone())


def stall(db: sqlite3.Connection) -> None:
    db.execute("pragma cache_size = 10")  # so that changed pages reach the file
    db.execute("update entries set amount = 0")
    print("half done", flush=True)
    time.sleep(3600)


# The second argument has any options for opening it.
connection = sqlite3.connect("file:/ledger.db?" + "".join(sys.argv[2:]), uri=True)
{"build": build, "check": check, "stall": stall}[sys.argv[1]](connection)
