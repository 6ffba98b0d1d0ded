CREATE TABLE savings (
    day TEXT NOT NULL,
    strategy TEXT NOT NULL,
    units INTEGER NOT NULL,
    nanos INTEGER NOT NULL,
    PRIMARY KEY (day, strategy)
) WITHOUT ROWID;
