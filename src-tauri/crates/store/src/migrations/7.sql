ALTER TABLE runs ADD COLUMN warning_count INTEGER NOT NULL DEFAULT 0;

-- What each step remembers of its last write to a table: the columns, and how far the watermark is safe. As JSON.
CREATE TABLE write_records (
    environment TEXT NOT NULL,
    job TEXT NOT NULL,
    instance TEXT NOT NULL,
    step TEXT NOT NULL,
    target TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (environment, job, instance, step, target) ON CONFLICT REPLACE
) STRICT, WITHOUT ROWID;
