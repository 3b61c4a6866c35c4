-- What a run was made of, who or what has started it, and its first failure. Variables and the cause are JSON.
ALTER TABLE runs ADD COLUMN revision INTEGER;
ALTER TABLE runs ADD COLUMN started_by TEXT;
ALTER TABLE runs ADD COLUMN variables TEXT NOT NULL DEFAULT '{}';
ALTER TABLE runs ADD COLUMN cause TEXT;
-- It ran on another connection than its job's.
ALTER TABLE runs ADD COLUMN is_redirected INTEGER NOT NULL DEFAULT 0;
CREATE INDEX runs_by_state ON runs (job, environment, is_redirected, id DESC);
CREATE INDEX runs_unsuccessful ON runs (job) WHERE status <> 'succeeded';
UPDATE runs SET cause = (
    SELECT event -> 'problem' FROM run_events
    WHERE run = runs.id AND event ->> 'kind' = 'step_ended' AND event ->> 'problem' IS NOT NULL ORDER BY seq LIMIT 1
) WHERE status = 'failed';

-- The revision that a rollback has brought back.
ALTER TABLE revisions ADD COLUMN restores INTEGER;

-- A token with no expiry lasts until it is revoked.
ALTER TABLE users ADD COLUMN expires_at TEXT;
ALTER TABLE users ADD COLUMN last_used_at TEXT;

-- One job's alerts to one place leave in their order. One that has been given up stays, to be seen.
ALTER TABLE outbox ADD COLUMN error TEXT;
ALTER TABLE outbox ADD COLUMN is_given_up INTEGER NOT NULL DEFAULT 0;
UPDATE outbox SET message = json_set(message, iif(message -> 'Mail' IS NULL, '$.Webhook.head', '$.Mail.head'), json_object(
    'id', '', 'at', '', 'event', coalesce(message ->> '$.Webhook.body.event', ''),
    'job', coalesce(message ->> '$.Webhook.body.job', (SELECT max(name) FROM jobs WHERE instr(message ->> '$.Mail.subject', 'Tutti: ' || name || ' ') = 1), '')
));

-- These environments have their tables in the project's own warehouse. Any other has one of its own.
INSERT INTO settings SELECT 'sharing local', json_group_array(key)
FROM json_each((SELECT value FROM settings WHERE name = 'environments'));
